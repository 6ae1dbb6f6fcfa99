"""Played positions as named columns: Samples of any games, and the Trajectory of one."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from azero.base.arrays import Array, join_rows, spread
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.hints import Count

RECORD = (
    *("game", "ply", "opening", "states", "mover", "action", "outcome", "search_value"),
    *("policy_actions", "policy_weights"),
)
"""The columns that self-play always keeps. Any other is a target, or a plug-in's own.
`game` only tells games apart, and is renumbered as they are joined. `outcome` is the mover's final
result, from which the target `value` is made."""
BLUNDER = "planned_blunder"
"""The column that a run with selfplay.blunder_games or selfplay.detours adds."""
LEARNER = 0
"""In a seat of self-play, in place of an opponent's number."""
UNKNOWN = -1
"""In a column of integers, where a file of version 1 did not say. One of floats has NaN."""
PADDING = {"opening": -1, "policy_actions": -1, "policy_weights": 0}
"""The columns whose width varies. A policy lists only its legal moves."""


class Samples(dict[str, Array]):
    """N positions."""

    @classmethod
    def join(cls, parts: Sequence["Samples"]) -> "Samples":
        """Return several runs of samples as one. They must have the same columns."""
        for part in parts[1:]:
            if odd := dict(part.layout.items() ^ parts[0].layout.items()):
                raise InputError(
                    f"the samples' column {', '.join(sorted(odd))} is new, is missing or has "
                    "another shape. Your plug-ins must give the same columns throughout a run. "
                    "If you changed them, start a new run_dir, perhaps with init_from."
                )
        joined = cls()
        for name in parts[0]:
            columns = [part[name] for part in parts]
            padded = name in PADDING
            joined[name] = join_rows(columns, PADDING[name]) if padded else np.concatenate(columns)
        return joined

    @property
    def size(self) -> int:
        """N."""
        return len(self["states"])

    @property
    def drawable(self) -> int:
        """The samples whose weight is not 0."""
        return int(np.count_nonzero(self["weight"])) if "weight" in self else self.size

    @property
    def extras(self) -> list[str]:
        """The names of the targets, and of the plug-ins' own columns."""
        return [name for name in self if name not in RECORD]

    @property
    def layout(self) -> dict[str, tuple[int, ...]]:
        """The shape of a row of each of the `extras`."""
        return {name: self[name].shape[1:] for name in self.extras}

    def take(self, rows: Array | slice) -> "Samples":
        """Return some of the samples."""
        return Samples({name: column[rows] for name, column in self.items()})

    def read_only(self) -> "Samples":
        """Return the same samples, without a copy, as columns that refuse any change."""
        return Samples({name: np.broadcast_to(a, a.shape) for name, a in self.items()})

    def policy(self, actions: int) -> Array:
        """Return the policies as float32[N, actions]."""
        return spread(self["policy_actions"], self["policy_weights"], actions)

    def set_policy(self, rows: Array | slice, policy: Array) -> None:
        """Replace the policies of `rows` by `policy`, [rows, actions]."""
        for name, new in sparse_policy(policy).items():
            if new.shape[1] > self[name].shape[1]:
                self[name] = join_rows([self[name], new[:0]], PADDING[name])
            self[name][rows] = join_rows([new, self[name][:0]], PADDING[name])


def sparse_policy(policy: Array) -> dict[str, Array]:
    """Return the two columns that hold policies, given as [N, actions]."""
    width = int(np.count_nonzero(policy, axis=1).max(initial=1))
    actions = np.argsort(policy == 0, axis=1, kind="stable")[:, :width]
    weights = np.take_along_axis(policy, actions, axis=1)
    return policy_columns(np.where(weights > 0, actions, -1), weights)


def policy_columns(actions: Array, weights: Array) -> dict[str, Array]:
    """Return the same columns, given each row's moves and their weights."""
    return {
        "policy_actions": actions.astype(np.int16),
        "policy_weights": weights.astype(np.float16),
    }


@dataclass(frozen=True)
class Trajectory:
    """A game's T positions after its opening, in order. `trajectory[NAME]` is a column."""

    game: Game
    samples: Samples
    final_state: Array
    """Where it stopped: at its end, at a resignation, or once nobody could win any more."""
    returns: Array
    """float32[seats]: what each seat got."""
    iteration: int
    """The iteration in which it ended."""
    _: KW_ONLY
    id: int = UNKNOWN
    """The identity that it had in self-play."""
    seats: Array = field(default_factory=lambda: np.array(LEARNER))
    """int64[seats]: who played each seat, which is LEARNER or an opponent's number."""
    cut_off: bool = False
    """Whether more was to come after `final_state`, so that `returns` is only the part so far."""
    goes_on: bool = False
    """Whether it is a segment of a game that is still being played."""

    def __len__(self) -> int:
        return self.samples.size

    def __getitem__(self, column: str) -> Array:
        return self.samples[column]

    @property
    def policy(self) -> Array:
        """float32[T, actions]: the search's policies."""
        return self.samples.policy(self.game.actions)

    @property
    def searched(self) -> Array:
        """bool[T]: where the learner searched. Elsewhere an opponent moved, and gave no value."""
        if not self.seats.any():
            return np.ones(len(self["mover"]), np.bool_)
        return (self.seats[self["mover"]] == LEARNER) | self.game.by_chance(self["states"])

    @property
    def blunders(self) -> Array:
        """bool[T]: where the move was bad on purpose. What follows it tells nothing of a value."""
        return self.samples.get(BLUNDER, np.zeros(len(self["mover"]), np.bool_))

    @property
    def in_earnest(self) -> Array:
        """bool[T]: where no blunder is still to come, so that the game's end is a fair lesson."""
        return ~np.logical_or.accumulate(self.blunders[::-1])[::-1]

    @property
    def resigned(self) -> bool:
        """Whether a seat lost a game that its rules had not yet ended."""
        return bool(self.returns[0]) and bool(self.game.listing(self.final_state[None]).open[0])

    def final_count(self) -> Count | None:
        """Return the count of the last board, or None if the game was not played out."""
        final = self.final_state[None]
        played_out = self.game.survey(final).result[0] == self.returns[0]
        return self.game.final_count(final) if played_out else None
