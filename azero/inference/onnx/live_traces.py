"""Traces of the modules that this process has loaded. They are kept in memory only."""

import contextlib
import threading
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import onnx
import torch

from azero.base.arrays import Array
from azero.base.plugins import load_target
from azero.games.game import Game
from azero.games.positions import random_positions
from azero.games.rules import input_grid
from azero.inference.evaluator import Program
from azero.inference.onnx.graph import Session, UntraceableError, with_weights
from azero.inference.onnx.tracing import agree, answers, trace
from azero.net.checkpoint import Checkpoint
from azero.net.networks import load_weights, new_network
from azero.net.settings import NetConfig

_TOLERANCE = 1e-3
"""Wider than a new trace's: trained weights give large activations, which round more coarsely."""


class _Known(NamedTuple):
    trace: onnx.ModelProto
    planes: Array
    """A few positions to compare it on."""

    def matches(self, session: Session, network: torch.nn.Module, game: Game) -> bool:
        due = answers(network, self.planes, game, session.outputs)
        return agree(session(self.planes), due, _TOLERANCE)


_Key = tuple[Hashable, tuple[str, ...]]
"""A module, and the further outputs that its trace has."""
_traces: dict[_Key, _Known] = {}
_program_traces: dict[str, onnx.ModelProto] = {}
_failures: dict[_Key, str] = {}
_lock = threading.Lock()  # torch's exporter has global state


def live_session(checkpoint: Checkpoint, game: Game, further: Sequence[str] = ()) -> Session:
    """Return the graph of a checkpoint's module, or raise UntraceableError.

    Code can change while a process lives, as in a notebook. So a kept trace serves only if it
    still answers as the module does, with these very weights.
    """
    config = checkpoint.network
    with tracing_alone():
        network = load_weights(new_network(config, game, seed=0), checkpoint.weights)
        key = _key(checkpoint, game), tuple(further)
        if known := _traces.get(key):
            session = Session(with_weights(known.trace, checkpoint.weights))
            if known.matches(session, network, game):
                return session
        known = _trace_anew(key, config, game, further)
        session = Session(with_weights(known.trace, checkpoint.weights))
        # Workers play the built-in network without comparing, and all processes must play alike.
        if not config.is_plain and not known.matches(session, network, game):
            raise UntraceableError("its trace gives other outputs than torch does")
        return session


def program_model(program: Program, shape: tuple[int, ...], game: Game) -> onnx.ModelProto:
    """Return the graph of a module that takes planes of this `shape`, or raise UntraceableError."""
    with tracing_alone():
        if program.kind not in _program_traces:
            planes = np.random.default_rng(0).random((5, *shape), np.float32)
            traced = trace(program.build(), planes, game, program.outputs)
            _program_traces[program.kind] = traced.model
    return with_weights(_program_traces[program.kind], program.weights)


def forget(checkpoint: Checkpoint, game: Game) -> None:
    """Have a checkpoint's module traced anew at its next use, even if that has failed before."""
    key = _key(checkpoint, game)
    with _lock:
        for known in (_traces, _failures):
            for stale in [entry for entry in known if entry[0] == key]:
                del known[stale]


def some_states(game: Game, count: int) -> Array:
    """Return open states from random play, always the same ones."""
    rng = np.random.default_rng(0)
    return random_positions(game, rng.integers(0, game.board.cells // 2 + 2, count), rng).states


def _key(checkpoint: Checkpoint, game: Game) -> Hashable:
    config = checkpoint.network
    makers = tuple(map(load_target, config.classes))  # a name can be defined again
    shapes = frozenset((name, array.shape) for name, array in checkpoint.weights.items())
    return makers, repr(config), shapes, game.name, str(game.board), input_grid(game)


def _trace_anew(key: _Key, config: NetConfig, game: Game, further: Sequence[str]) -> _Known:
    if key in _failures:
        raise UntraceableError(_failures[key])
    planes = game.encode_batch(some_states(game, 8), config.features)
    try:
        traced = trace(new_network(config, game, seed=0), planes, game, further=further)
        _traces[key] = _Known(traced.model, planes[-3:])
    except UntraceableError as error:
        _failures[key] = str(error)
        raise
    return _traces[key]


@contextlib.contextmanager
def tracing_alone() -> Iterator[None]:
    """Let one thread trace at a time, on one core: results must not depend on threads."""
    with _lock:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
