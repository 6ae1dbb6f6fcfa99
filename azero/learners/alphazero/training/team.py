"""Data parallelism: processes share each batch, and `torch.distributed` sums their gradients.

The run's own process draws the samples, and alone has the optimizer. So a helper keeps nothing that
would have to be stored, and a callback's edit needs no care.
"""

import os
import socket
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed

from azero.base.arrays import Array
from azero.base.errors import AzeroError, InputError
from azero.games.game import Game
from azero.inference.device import resolve_device, trainer_devices
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.batch import Arrays, Drawn, Tensors
from azero.learners.alphazero.training.gradients import ERRORS, Gradients
from azero.net.networks import load_weights, weights_of
from azero.workers.pool import Pool

_PATIENCE = timedelta(minutes=10)
_INTERFACES = ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME")


class Team:
    """The trainer's processes. With only one, it does nothing itself."""

    def __init__(self, config: AlphaZeroSettings) -> None:
        self.size = config.trainer.processes or 1
        self._devices = trainer_devices(config.device, self.size)
        self._helpers: list[Pool] = []
        self._closing = ExitStack()
        if self.size > config.trainer.batch_size:
            raise InputError(
                f"trainer.processes={self.size} cannot share batches of "
                f"{config.trainer.batch_size}. Lower it, or raise trainer.batch_size."
            )

    def split(self, drawn: Drawn) -> list[Drawn]:
        """Return each process's share."""
        edges = [len(drawn.weights) * rank // self.size for rank in range(self.size + 1)]
        return [drawn.take(slice(*edges[rank : rank + 2])) for rank in range(self.size)]

    def prepare(self, gradients: Gradients, games: list[Game], seed: int) -> None:
        """Before some steps: give each helper a copy of the network and the loss as they are."""
        if self.size == 1:
            return
        if not self._helpers:
            self._start()
        state = weights_of(gradients.network), weights_of(gradients.loss_module)
        trainable = [weight.requires_grad for weight in gradients.weights]
        tasks = []
        for rank, device in enumerate(self._devices[1:], 1):
            config = gradients.config.model_copy(update={"device": device})
            tasks.append(
                partial(_copy, type(gradients), games, config, state, trainable, seed + rank)
            )
        _results([helper.submit(task) for helper, task in zip(self._helpers, tasks, strict=True)])

    def compute(
        self, gradients: Gradients, board: str, own: Arrays, others: Sequence[Drawn]
    ) -> Tensors:
        """Give this process's weights the gradients of a whole batch. Return the terms to log."""
        if not others:
            return gradients.compute(board, _tensors(own, gradients.device))
        counts = [len(own["weights"]), *(len(drawn.weights) for drawn in others)]
        shares = [count / sum(counts) for count in counts]
        helping = [
            helper.launcher(_help)(board, drawn, share)
            for helper, drawn, share in zip(self._helpers, others, shares[1:], strict=True)
        ]
        _together(distributed.broadcast, _flat(gradients.weights), 0)
        terms = gradients.compute(board, _tensors(own, gradients.device), shares[0])
        summed = _flat_gradients(gradients.weights)
        _together(distributed.reduce, summed, 0)
        _set_gradients(gradients.weights, summed)
        theirs = [_tensors(arrays, gradients.device) for arrays in _results(helping)]
        return _joined([terms, *theirs], shares)

    def close(self) -> None:
        self._closing.close()
        self._helpers = []

    def _start(self) -> None:
        if distributed.is_initialized():
            raise InputError(
                "this program uses torch.distributed already. Train with trainer.processes=1."
            )
        folder = self._closing.enter_context(tempfile.TemporaryDirectory(prefix="azero-"))
        self._closing.callback(_leave, {name: os.environ.get(name) for name in _INTERFACES})
        self._helpers = [Pool(1, niceness=0) for _ in self._devices[1:]]
        for helper in self._helpers:
            self._closing.callback(helper.close)
        pairs = list(zip(self._helpers, self._devices[1:], strict=True))
        _results([helper.submit(partial(_check, device)) for helper, device in pairs])
        join = partial(_join, str(Path(folder, "members")), self._devices)
        joining = [
            helper.submit(partial(join, rank)) for rank, helper in enumerate(self._helpers, 1)
        ]
        _together(join, 0)
        _results(joining)


def _together(operation: Callable[..., object], *arguments: Any) -> None:
    """Do this process's part of something that all do. If a helper has died, say so."""
    try:
        operation(*arguments)
    except RuntimeError as error:
        raise AzeroError(
            "one of the trainer's processes died, or cannot be reached. "
            "Repeat the command, with trainer.processes=1 if it happens again."
        ) from error


def _results(futures: Sequence[Future[Any]]) -> list[Any]:
    return [future.result() for future in futures]


def _join(path: str, devices: Sequence[str], rank: int) -> None:
    """Meet through a file, and talk over the loopback alone."""
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    backend = "gloo" if devices[rank] == "cpu" else "nccl"
    os.environ.update(dict.fromkeys(_INTERFACES, loopback))
    store = distributed.FileStore(path, len(devices))  # type: ignore[attr-defined]
    distributed.init_process_group(backend, None, _PATIENCE, len(devices), rank, store)


def _leave(interfaces: Mapping[str, str | None]) -> None:
    """Put the environment back as it was, for a program that goes on."""
    if distributed.is_initialized():
        distributed.destroy_process_group()
    for name, value in interfaces.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value


def _tensors(arrays: Mapping[str, Array], device: torch.device) -> Tensors:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def _flat(tensors: Sequence[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def _flat_gradients(weights: Sequence[Tensor]) -> Tensor:
    """After the gradients comes a 1 for each weight that has one."""
    has_one = weights[0].new_tensor([weight.grad is not None for weight in weights])
    gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
    return _flat([*gradients, has_one])


def _set_gradients(weights: Sequence[Tensor], summed: Tensor) -> None:
    *parts, has_one = summed.split([*(weight.numel() for weight in weights), len(weights)])
    for weight, part, count in zip(weights, parts, has_one.tolist(), strict=True):
        # A fused optimizer needs the weight's own order in memory.
        weight.grad = torch.empty_like(weight).copy_(part.view(weight.shape)) if count else None


def _joined(parts: Sequence[Tensors], shares: Sequence[float]) -> Tensors:
    """Return the terms of the whole batch. A share may lack a term that is only logged."""
    terms = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        known = [
            (part[name], share) for part, share in zip(parts, shares, strict=True) if name in part
        ]
        if name == ERRORS:
            terms[name] = torch.cat([errors for errors, _ in known])
        else:
            weighted = torch.stack([term * share for term, share in known])
            terms[name] = weighted.sum() / sum(share for _, share in known)
    return terms


# The tasks of a helper.

_copies: dict[str, Gradients] = {}
"""Its one copy, by the network's settings."""


def _check(device: str) -> None:
    resolve_device(device)


def _copy(
    kind: type[Gradients],
    games: list[Game],
    config: AlphaZeroSettings,
    state: tuple[Arrays, Arrays],
    trainable: list[bool],
    seed: int,
) -> None:
    if repr(config.net) not in _copies:
        _copies.clear()
        _copies[repr(config.net)] = kind(kind.new_network(config.net, games[0], 0), games, config)
        _copies[repr(config.net)].speed_up()
    (gradients,) = _copies.values()
    load_weights(gradients.network, state[0]).train()
    load_weights(gradients.loss_module, state[1])
    for weight, flag in zip(gradients.weights, trainable, strict=True):
        weight.requires_grad_(flag)
    torch.set_num_threads(config.trainer.threads or 1)
    torch.manual_seed(seed)


def _help(board: str, drawn: Drawn, share: float) -> Arrays:
    """Take part in both exchanges whatever fails, or the run would wait for ever."""
    (gradients,) = _copies.values()
    weights = gradients.weights
    newest = _flat(weights)
    distributed.broadcast(newest, 0)
    try:
        with torch.no_grad():
            for weight, part in zip(
                weights, newest.split([w.numel() for w in weights]), strict=True
            ):
                weight.copy_(part.view(weight.shape))
        tensors = _tensors(gradients.batches[board].encode(drawn), gradients.device)
        terms = gradients.compute(board, tensors, share)
    finally:
        distributed.reduce(_flat_gradients(weights), 0)
    return {name: np.asarray(term.float().cpu()) for name, term in terms.items()}
