"""The Game contract: its rules, with optional hints and display beside them."""

import io
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, ClassVar, Self, SupportsIndex

import cloudpickle
import numpy as np

from azero.base.arrays import Array
from azero.base.settings import Settings
from azero.games.display import Display
from azero.games.hints import Hints
from azero.games.rules import Survey


class Game(Hints, Display):
    """A game on one board. Write the six abstract methods of its rules; all else is optional.

    `rules.py` has what a game must say, `hints.py` what it may know beyond that, and `display.py`
    how it is written and drawn.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    """For a game of the catalogue: the keys of `game` that its constructor takes."""
    _made_with: tuple[tuple[Any, ...], dict[str, Any]]
    """The arguments and keywords that built it."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        game = super().__new__(cls)
        vars(game)["_made_with"] = arguments, keywords
        return game

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Travel to a worker. Members that cannot, such as a lock, are made anew by `__init__`."""
        if _travels(self.__getstate__(), self):
            return super().__reduce_ex__(protocol)
        arguments, keywords = self._made_with
        members = {name: value for name, value in vars(self).items() if _travels(value, self)}
        return partial(type(self), *arguments, **keywords), (), members


@lru_cache(maxsize=256)
def shared_game(kind: Any, *arguments: Any) -> Any:
    """Build a variant of a game once, so that its records share it, and its players too."""
    return kind(*arguments)


class _Trial(cloudpickle.Pickler):  # type: ignore[misc]  # cloudpickle has no types
    def __init__(self, owner: Game) -> None:
        super().__init__(io.BytesIO())
        self.owner = owner

    def persistent_id(self, part: object) -> str | None:
        return "owner" if part is self.owner else None


def _travels(value: object, owner: Game) -> bool:
    """Tell whether `value` can be pickled, apart from any reference to its `owner`."""
    try:
        _Trial(owner).dump(value)
    except Exception:  # a member may refuse in any way
        return False
    return True


class BatchGame(Game):
    """A game that is written for batches, and derives its single-state methods from those."""

    @abstractmethod
    def step_batch(self, states: Array, actions: Array) -> Array: ...

    @abstractmethod
    def survey(self, states: Array) -> Survey: ...

    @abstractmethod
    def encode_batch(self, states: Array, features: bool) -> Array: ...

    def to_move(self, state: Array) -> int:
        return int(self.survey(state[None]).player[0])

    def legal(self, state: Array) -> Array:
        return self.survey(state[None]).moves[0]

    def step(self, state: Array, action: int) -> Array:
        return self.step_batch(state[None], np.array([action]))[0]

    def result(self, state: Array) -> int | None:
        result = self.survey(state[None]).result[0]
        return None if np.isnan(result) else int(result)

    def encode(self, state: Array) -> Array:
        return self.encode_batch(state[None], features=False)[0]

    def _as_planes(self, by_cell: Array) -> Array:
        """View [B, cells, planes] as [B, planes, height, width], channels-last in memory."""
        shape = len(by_cell), self.board.height, self.board.width, by_cell.shape[-1]
        return by_cell.reshape(shape).transpose(0, 3, 1, 2)


class ScoredGame(Game):
    """Each seat wants the highest return. Write `over` and `returns` in place of `result`.

    Also set `seats`.
    """

    has_returns = True

    @abstractmethod
    def over(self, state: Array) -> bool:
        """Tell whether the game has ended."""

    @abstractmethod
    def returns(self, state: Array) -> Sequence[float] | Array:
        """Return what each seat has got so far. A step's reward is the change in this."""

    def result(self, state: Array) -> int | None:
        if not self.over(state):
            return None
        return int(first_place(self.returns_batch(state[None]))[0])

    def returns_batch(self, states: Array) -> Array:
        returns = np.array([self.returns(state) for state in states], np.float32)
        return returns.reshape(len(states), self.seats)


class ScoredBatchGame(BatchGame, ScoredGame):
    """A game for points that is written for batches.

    A finished game's `result` in its survey is 0 with one seat, and else its `first_place`. With
    dice, also write `by_chance` and `odds_batch`.
    """

    @abstractmethod
    def returns_batch(self, states: Array) -> Array: ...

    def over(self, state: Array) -> bool:
        return not self.survey(state[None]).open[0]

    def returns(self, state: Array) -> Array:
        return self.returns_batch(state[None])[0]

    def odds(self, state: Array) -> Array | None:
        states = state[None]
        return self.odds_batch(states)[0] if self.by_chance(states)[0] else None


def first_place(returns: Array) -> Array:
    """Return the first seat's result from [B, seats]: 1 alone at the top, -1 behind, else 0."""
    if returns.shape[1] == 1:
        return np.zeros(len(returns), np.float32)
    return np.sign(returns[:, 0] - returns[:, 1:].max(axis=1))
