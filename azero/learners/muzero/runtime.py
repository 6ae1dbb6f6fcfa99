"""Run MuZero's two steps in the runtimes that any network has."""

import contextlib
import copy
import time
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
import onnx
from torch import nn

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes, new_network
from azero.net.checkpoint import Checkpoint
from azero.net.config import CPU_RUNTIMES, NetConfig, Runtime
from azero.net.networks import load_weights, weights_of
from azero.net.runtimes.graph import with_weights
from azero.net.runtimes.live_traces import tracing_alone
from azero.net.runtimes.network_evaluator import NetworkEvaluator
from azero.net.runtimes.program import Outputs, Program, Run
from azero.net.runtimes.session import Session
from azero.net.runtimes.torch_evaluator import start
from azero.net.runtimes.tracing import trace
from azero.net.runtimes.winograd import WinogradSession

_Build = Callable[[NetConfig, Game], nn.Module]
_traces: dict[Hashable, onnx.ModelProto] = {}


class MuZeroEvaluator(NetworkEvaluator):
    """As an Evaluator it judges real positions. `represent` and `imagine` tell all outputs."""

    def __init__(self, checkpoint: Checkpoint, game: Game, device: str, runtime: Runtime) -> None:
        super().__init__(checkpoint, game, device)
        self.device = device
        self.runtime = runtime if device == "cpu" and runtime in CPU_RUNTIMES else "torch"
        network = _representing(self.config, game).eval()
        load_weights(network, checkpoint.weights)
        planes = game.encode_batch(game.start_batch(1), self.config.features)
        self.shape = self.config.channels, *planes.shape[2:]
        """Of a hidden state."""
        names = ["logits", "value", *["others"] * game.rival_returns, "hidden"]
        moved = self._with_moves(np.zeros((1, *self.shape), np.float32), np.zeros(1, np.int64))
        self._first = self._runner(network, _representing, planes.shape[1:], names)
        self._next = self._runner(
            Imagination(network), _imagining, moved.shape[1:], [*names, "again", "rewards"]
        )

    def forward(self, planes: Array) -> list[Array]:
        outputs = self._first(planes)
        return [outputs[name] for name in ("logits", "value", "others") if name in outputs]

    def represent(self, states: Array) -> Outputs:
        """Look at real positions."""
        return self._timed(self._first, self.game.encode_batch(states, self.config.features))

    def imagine(self, hidden: Array, actions: Array) -> Outputs:
        """Make moves in hidden states."""
        return self._timed(self._next, self._with_moves(hidden, actions))

    def foreseen_count(self, states: Array) -> None:
        return None

    def _with_moves(self, hidden: Array, actions: Array) -> Array:
        return np.concatenate([hidden, action_planes(self.game, [*self.shape[1:]], actions)], 1)

    def _timed(self, run: Run, planes: Array) -> Outputs:
        began = time.perf_counter_ns()
        parts = [run(planes[row : row + self._chunk]) for row in range(0, len(planes), self._chunk)]
        self.evaluations += len(planes)
        self.nanoseconds += time.perf_counter_ns() - began
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _runner(
        self, module: nn.Module, build: _Build, shape: tuple[int, ...], names: list[str]
    ) -> Run:
        """`build` makes another such module, as a GPU's actor must."""
        weights = weights_of(module)
        if self.runtime == "torch":
            kind, built = f"{build.__name__} {self.kind}", partial(build, self.config, self.game)
            return start(Program(kind, built, weights, names), self.device)
        key = shape, self.game.actions, tuple((name, own.shape) for name, own in weights.items())
        with tracing_alone():
            if key not in _traces:
                planes = np.random.default_rng(0).random((5, *shape), np.float32)
                _traces[key] = trace(copy.deepcopy(module), planes, self.game, names).model
        model = with_weights(_traces[key], weights)
        if self.runtime == "winograd":
            with contextlib.suppress(ValueError):  # no layer would gain
                quick = WinogradSession(model)
                return lambda x: dict(zip(names, quick(x.transpose(0, 2, 3, 1)), strict=True))
        session = Session(model)
        return lambda planes: dict(zip(names, session(planes), strict=True))


def _representing(config: NetConfig, game: Game) -> MuZeroNet:
    return new_network(config, game, seed=0)


def _imagining(config: NetConfig, game: Game) -> nn.Module:
    return Imagination(_representing(config, game))
