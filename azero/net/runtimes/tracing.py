"""Trace a torch module to an ONNX graph without weights, and prove that the trace is right.

Tracing runs the module once and records its operations. It would freeze any branch, size or weight
that the module's Python code reads, so each trace is compared with the module on other weights and
on other batches.
"""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from azero.base.arrays import Array
from azero.base.errors import clip
from azero.games.game import Game
from azero.net.networks import load_weights, weights_of
from azero.net.runtimes.batch_size import with_free_batch
from azero.net.runtimes.graph import UntraceableError, with_weights
from azero.net.runtimes.network_evaluator import CELLS_PER_CALL, output_names
from azero.net.runtimes.session import Session
from azero.net.runtimes.torch_export import export

TOLERANCE = 1e-4
"""How far a graph's outputs may be from torch's, as a share of the largest if that exceeds 1."""
_ANY_BATCH = {0: "batch"}
_ANY_SIZE = {0: "batch", 2: "height", 3: "width"}


class Trace(NamedTuple):
    """A module's graph, without weights."""

    model: onnx.ModelProto
    universal: bool
    """Whether it holds on every board, because the module's Python code never looked at a size."""


def trace(network: nn.Module, planes: Array, game: Game, names: Sequence[str] = ()) -> Trace:
    """Trace a module for any batch, and for any board size if its code allows that.

    `planes` are five positions or more. The module is left with other weights. The outputs to keep
    are `names`, or else those that a player of `game` needs.
    """
    try:
        with torch.no_grad(), _ValueGuard():
            outputs = network.eval()(torch.from_numpy(planes.copy()))
        names = names or output_names(outputs, game)
        for free_axes in (_ANY_SIZE, _ANY_BATCH):
            with contextlib.suppress(Exception):  # with more sizes fixed, more can be traced
                return _checked_trace(network, planes, game, names, free_axes)
        return _checked_trace(network, planes, game, names, free_axes={})
    except Exception as error:
        raise UntraceableError(clip(" ".join(str(error).split()), 160).rstrip(".")) from None


def stirred_weights(network: nn.Module) -> dict[str, Array]:
    """Return the weights with noise added, so that every layer matters. Fresh blocks do nothing."""
    rng, weights = np.random.default_rng(0), weights_of(network)
    buffers = dict(network.named_buffers(remove_duplicate=False))
    for name, array in weights.items():
        if array.dtype.kind == "f" and array.size:
            fan_in = array[0].size if array.ndim > 1 else 25
            noise = (rng.random(array.shape, np.float32) - 0.5) / fan_in**0.5
            array += abs(noise) if name in buffers else noise  # a variance must stay positive
    return weights_of(load_weights(network, weights))  # tied weights are equal again


def answers(
    network: nn.Module, planes: Array, game: Game, names: Sequence[str] = ()
) -> list[Array]:
    """Return the module's own outputs, as far as a player needs them."""
    with torch.no_grad():
        outputs = network.eval()(torch.from_numpy(planes.copy()))
    return [outputs[name].numpy(force=True) for name in names or output_names(outputs, game)]


def agree(found: Sequence[Array], due: Sequence[Array], tolerance: float = TOLERANCE) -> bool:
    """Tell whether a runtime's outputs are those of the module."""
    for own, true in zip(found, due, strict=True):
        scale = abs(true[abs(true) < 1e4]).max(initial=1)  # anything larger masks a move
        close = own.shape == true.shape and np.allclose(
            own, true, tolerance, tolerance * scale, True
        )
        if not close:
            return False
    return True


def _checked_trace(
    network: nn.Module,
    planes: Array,
    game: Game,
    names: Sequence[str],
    free_axes: Mapping[int, str],
) -> Trace:
    batches = [planes[2:3], planes[1:5]]
    if free_axes == _ANY_SIZE:
        batches.append(np.pad(planes[2:5], ((0, 0), (0, 0), (0, 2), (0, 3)), mode="edge"))
        answers(network, batches[-1], game, names)  # this fails sooner than tracing would
    model, read_a_size = export(network, planes[:2], names, free_axes)
    if read_a_size or not free_axes:
        model = with_free_batch(model, export(network, planes[:3], names, free_axes)[0])
        largest = max(1, CELLS_PER_CALL["cpu"] // planes[0, 0].size)
        batches.append(planes[np.arange(largest) % len(planes)])
    weights = stirred_weights(network)
    session = Session(with_weights(model, weights))
    for batch in batches:
        with contextlib.suppress(Exception):  # a frozen size makes the graph fail
            if agree(session(batch), answers(network, batch, game, names)):
                continue
        raise UntraceableError(
            "it is random, or its trace is wrong on another batch or other weights"
        )
    return Trace(model, free_axes == _ANY_SIZE and not read_a_size)


class _ValueGuard(TorchFunctionMode):
    """Refuses code that takes values out of a tensor, however seldom they would change its path."""

    _READERS = frozenset(
        {"__bool__", "__int__", "__float__", "__index__", "__array__", "__contains__"}
        | {"item", "tolist", "numpy", "equal", "allclose", "is_nonzero"}
    )

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", None) in self._READERS:
            raise UntraceableError("its Python code reads a tensor's values, as `if` or .item() do")
        return func(*args, **(kwargs or {}))
