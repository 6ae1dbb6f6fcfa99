"""Run MuZero's networks: on real positions, and on hidden states with a move."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from torch import nn

from azero.base.arrays import Array, stream
from azero.base.plugins import load_target
from azero.games.game import Game
from azero.games.positions import pick
from azero.inference.evaluator import NetworkEvaluator, Outputs, Program, Run
from azero.inference.load import exact_runtime, load_program, quantise_program
from azero.inference.settings import Runtime
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes, new_network
from azero.net.checkpoint import Checkpoint
from azero.net.networks import load_weights, some_planes, weights_of
from azero.net.settings import NetConfig

_Build = Callable[[NetConfig, Game], nn.Module]


class MuZeroEvaluator(NetworkEvaluator):
    """As an Evaluator it judges real positions. `represent` and `imagine` tell all outputs."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        game: Game,
        device: str,
        runtime: Runtime | None = None,
        further: Sequence[str] = (),
    ) -> None:
        super().__init__(checkpoint, game, device, further)
        if runtime in (None, "int8"):
            runtime = exact_runtime(self.config, device)
        assert runtime
        network = _representing(self.config, game).eval()
        load_weights(network, checkpoint.weights)
        self.shape = network.hidden_shape
        planes = some_planes(self.config, game)
        offered = network(planes).keys() if further else ()
        names = ["logits", "value", *["others"] * game.other_values, "hidden"]
        names += [name for name in further if name in offered and name not in names]
        representing = self._program(network, _representing, names)
        self._first, _ = load_program(representing, planes.shape[1:], game, device, runtime)

        names = [*names, "again", "rewards", *["dice_due"] * self.config.afterstates]
        self._imagining = self._program(Imagination(network), _imagining, names)
        move = action_planes(game, [*self.shape[1:]], np.zeros(1, np.int64))
        shape = self.shape[0] + move.shape[1], *self.shape[1:]
        self._next, self.runtime = load_program(self._imagining, shape, game, device, runtime)

    def forward(self, planes: Array) -> Outputs:
        return self._first(planes)

    def represent(self, states: Array) -> Outputs:
        """Look at real positions."""
        return self._timed(self._first, self.game.encode_batch(states, self.config.features))

    def imagine(self, hidden: Array, actions: Array) -> Outputs:
        return self._timed(self._next, self._with_moves(hidden, actions))

    def quantise(self, calibration: Array) -> None:
        """Imagine in int8 from now on, if that is close to fp32 for moves in these open states."""
        hidden = self._first(self.game.encode_batch(calibration, self.config.features))["hidden"]
        actions = pick(self.game.survey(calibration).moves, stream("calibration"))
        if run := quantise_program(self._imagining, self._with_moves(hidden, actions), self.game):
            self._next = run
            self.runtime = "int8"

    def foreseen_count(self, states: Array) -> None:
        return None

    def _with_moves(self, hidden: Array, actions: Array) -> Array:
        """In 16 bits, a hidden state is never converted on its way through the tree."""
        moves = action_planes(self.game, [*self.shape[1:]], actions)
        dtype = np.float16 if self.runtime == "mixed" else np.float32
        return np.concatenate([hidden, moves], 1, dtype=dtype)

    def _timed(self, run: Run, planes: Array) -> Outputs:
        began = time.perf_counter_ns()
        parts = [run(planes[row : row + self._chunk]) for row in range(0, len(planes), self._chunk)]
        self.evaluations += len(planes)
        self.nanoseconds += time.perf_counter_ns() - began
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _program(self, module: nn.Module, build: _Build, names: list[str]) -> Program:
        """`build` makes another such module, as a runtime may need its own."""
        makers = [id(load_target(name)) for name in self.config.classes]  # names can be reused
        shapes = [tuple(weight.shape) for weight in module.parameters()]
        return Program(
            kind=f"{build.__name__} {self.kind} {makers} {shapes} with {names}",
            build=partial(build, self.config, self.game),
            weights=weights_of(module),
            outputs=names,
            built_in=self.config.is_plain,
        )


def _representing(config: NetConfig, game: Game) -> MuZeroNet:
    return new_network(config, game, seed=0)


def _imagining(config: NetConfig, game: Game) -> nn.Module:
    return Imagination(_representing(config, game))
