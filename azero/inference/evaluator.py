"""Evaluators: a batch of states in, logits and values out. This is what all runtimes share."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import AzeroError, InputError
from azero.games.game import Game
from azero.games.hints import Count
from azero.games.rules import input_grid
from azero.inference.settings import Runtime
from azero.net.checkpoint import VALUE_SCALE, Checkpoint
from azero.net.move_ends import ENDS, move_logits, policy_output

if TYPE_CHECKING:
    from torch import nn

Outputs = dict[str, Array]
Run = Callable[[Array], Outputs]
"""From planes to the network's outputs, by name."""
Pending = Callable[[], tuple[Outputs, float]]
"""Waits for a batch. It returns the outputs, and the seconds that the device has spent on them."""

CELLS_PER_CALL = {"cpu": 2**13, "cuda": 2**20, "mps": 2**18}
"""Larger batches are split: this bounds memory, and on a CPU keeps activations in its cache."""

PLAYER_OUTPUTS = ("logits", ENDS, "value", "others", "score", "ownership")
"""All that a player can use. Other outputs only serve training."""

_CLEAR_LEAD = 0.3
"""Beyond this share of the cells, a larger lead is worth less and less."""


class Evaluator(Protocol):
    """What search asks about its leaves. It hides the device, the runtime and the cache."""

    def __call__(self, states: Array, /) -> tuple[Array, Array]:
        """Return logits, float32[B, actions], and each mover's value, float32[B] in [-1, 1].

        In a game with `other_values`, the values are [B, seats], from the mover on.
        """


@dataclass(frozen=True)
class Program:
    """A module to build, and the weights to put in it."""

    kind: str
    """Equal for two programs only if they differ in nothing but their weights."""
    build: Callable[[], "nn.Module"]
    weights: Mapping[str, Array]
    outputs: list[str]
    """Those to return, if the module has them."""
    mixed: bool = False
    """Whether it runs under torch's autocast to 16 bits."""
    built_in: bool = True
    """Whether it is azero's own, and so known to take any layout and always the same path."""


def output_names(outputs: Mapping[str, object], game: Game) -> list[str]:
    """Name those of a module's outputs that a player uses. A user's module may lack the count."""
    names = [policy_output(outputs), "value"]
    if game.other_values:
        return [*names, "others"]
    counts = game.can_be_counted and "score" in outputs and "ownership" in outputs
    return [*names, "score", "ownership"] if counts else names


def input_cells(game: Game) -> int:
    """Count the places that a network has features for: its input's cells, or its items."""
    height, width = input_grid(game)
    return height if game.has_items else height * width


def utility(values: Array, scores: Array, score_weight: float) -> Array:
    """Blend winning with winning by much. `scores` are leads, as shares of the board's cells."""
    return (1 - score_weight) * values + score_weight * np.tanh(scores / _CLEAR_LEAD)


class NetworkEvaluator(ABC):
    """Encodes states for a checkpoint's network, and keeps count of its work."""

    runtime: Runtime
    """What really runs."""
    threads = 1

    def __init__(
        self, checkpoint: Checkpoint, game: Game, device: str, further: Sequence[str] = ()
    ) -> None:
        self.further = tuple(further)
        """The outputs that a search rule has asked for."""
        self.checkpoint = checkpoint
        self.config = checkpoint.network
        self.game = game
        self.evaluations = self.nanoseconds = 0
        self.value_scale = checkpoint.scale(VALUE_SCALE)
        """What its values are shares of, in units of the game's `return_scale`."""
        cells = max(game.board.cells, input_cells(game))
        self._chunk = max(1, CELLS_PER_CALL[device.partition(":")[0]] // cells)

    @property
    def exact(self) -> bool:
        return self.runtime not in ("int8", "mixed")

    @property
    def kind(self) -> str:
        """Names all that the module is built from."""
        return f"{self.config!r} for {self.game.name} {self.game.board} {self.game.rule_settings()}"

    @abstractmethod
    def forward(self, planes: Array) -> Outputs:
        """Return those of the network's outputs that a player uses."""

    @cached_property
    def further_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each further output for one position."""
        if not self.further:
            return {}
        outputs = self.forward(
            self.game.encode_batch(self.game.start_batch(2), self.config.features)
        )
        for name in self.further:
            if name not in outputs or outputs[name].ndim not in (1, 2):
                raise InputError(
                    f"the search rule needs the output {name}, as [B] or [B, N], and "
                    f"{self.config.label} gives none. Use a network with a head that does."
                )
        return {name: outputs[name].shape[1:] for name in self.further}

    @cached_property
    def columns(self) -> int:
        """The numbers that `answer` gives for one position, beside its logits."""
        return 1 + self.game.other_values + sum(map(math.prod, self.further_shapes.values()))

    def __call__(self, states: Array) -> tuple[Array, Array]:
        logits, columns = self.answer(states)
        if self.game.other_values:
            return logits, columns[:, : 1 + self.game.other_values]
        return logits, columns[:, 0]

    def answer(
        self, states: Array, score_weight: float = 0.0, actions: Array | None = None
    ) -> tuple[Array, Array]:
        """Return the logits, and [B, columns]: the values, and then the further outputs.

        With listed `actions`, the logits are theirs alone.
        """
        seats = 1 + self.game.other_values
        width = self.game.actions if actions is None else actions.shape[1]
        logits = np.empty((len(states), width), np.float32)
        columns = np.empty((len(states), self.columns), np.float32)
        for start in range(0, len(states), self._chunk):
            rows = slice(start, start + self._chunk)
            planes = self.game.encode_batch(states[rows], self.config.features)
            began = time.perf_counter_ns()
            outputs = self.forward(planes)
            self.nanoseconds += time.perf_counter_ns() - began
            logits[rows] = move_logits(
                outputs, self.game, None if actions is None else actions[rows]
            )
            columns[rows, 0] = outputs["value"]
            if self.game.other_values:
                columns[rows, 1:seats] = outputs["others"]
            elif score_weight and "score" in outputs:
                columns[rows, 0] = utility(columns[rows, 0], outputs["score"], score_weight)
            if self.further:
                columns[rows, seats:] = np.column_stack([outputs[name] for name in self.further])
        self.evaluations += len(states)
        if not (np.isfinite(logits).all() and np.isfinite(columns).all()):
            self._require_answers(states, logits, columns, listed=actions is not None)
            logits, columns = np.nan_to_num(logits), np.nan_to_num(columns)
        columns[:, :seats] = columns[:, :seats].clip(-1, 1)
        return logits, columns

    def foreseen_count(self, states: Array) -> Count | None:
        """Return the final count that the network expects, if it has learned one."""
        learned = self.game.has_final_count and self.checkpoint.about.learned_count
        if not learned or self.game.has_returns:
            return None
        parts = np.array_split(states, math.ceil(len(states) / self._chunk))
        answers = [self.forward(self.game.encode_batch(p, self.config.features)) for p in parts]
        if not {"ownership", "score"} <= answers[0].keys():
            return None
        ownership = np.concatenate([answer["ownership"] for answer in answers])
        scores = np.concatenate([answer["score"] for answer in answers])
        signs = self.game.survey(states).sign
        return Count(ownership * signs[:, None, None], scores * signs * self.game.board.cells)

    def _require_answers(self, states: Array, logits: Array, values: Array, listed: bool) -> None:
        """Refuse outputs that give no policy or no value. A network may mask moves with -inf."""
        survey = self.game.survey(states)
        best = np.where(listed or survey.moves, logits, -np.inf).max(axis=1)
        if (np.isfinite(best) & np.isfinite(values).all(axis=1))[survey.open].all():
            return
        advice = "Look for a division by zero or a log of zero in it, or use an earlier checkpoint."
        if self.runtime == "mixed":
            advice = "16 bits may be too few for it: try selfplay.evaluator=torch."
        raise AzeroError(
            f"{self.config.label} gives NaN or infinite outputs on {self.game.board}, "
            f"so it cannot play. {advice}"
        )


@dataclass(frozen=True)
class ForSearch:
    """A network's evaluator, with the lead in its values, and further outputs after them."""

    network: NetworkEvaluator
    score_weight: float

    def __call__(self, states: Array, /) -> tuple[Array, Array]:
        return self.network.answer(states, self.score_weight)

    def of_moves(self, states: Array, actions: Array) -> tuple[Array, Array]:
        return self.network.answer(states, self.score_weight, actions)


def value_columns(evaluator: Evaluator, game: Game) -> int:
    """Count the numbers that an evaluator gives for one position, beside its logits."""
    return evaluator.network.columns if isinstance(evaluator, ForSearch) else 1 + game.other_values
