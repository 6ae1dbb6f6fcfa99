"""One game in progress."""

from collections.abc import Sequence

import numpy as np

from azero.agents.counting import AgreedCount, agreed_count
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.abilities import OwnNotation
from azero.games.display import Transcript
from azero.games.game import first_place
from azero.games.notation import START, Notation
from azero.games.positions import RESIGN
from azero.games.records.sgf import game_tree, record_suffix

RESIGNATION = "resign"


class History:
    """The moves so far, and every state that they passed through."""

    def __init__(
        self, notation: Notation, position: str = START, set_up: Array | None = None
    ) -> None:
        """Play the moves of `position`, from the start or from a board that was `set_up`."""
        self.notation = notation
        self.game = notation.game
        self.from_start = set_up is None
        self.states = [self.game.start() if set_up is None else set_up]
        self.actions: list[int] = []
        self.resigned = False
        """Whether the player to move has given up."""
        self.marks: list[int] = []
        """The stones whose chains a person has turned from alive to dead, or back."""
        self._surveys = [self.game.survey(self.state[None])]
        for number, name in enumerate(notation.split(position), 1):
            action = notation.find_tolerated(self.state, self._offered, name)  # as a record may
            try:
                action = self.find(name) if action is None else action
            except InputError as error:
                raise InputError(f"move {number}, '{clip(name, 20)}': {error}.") from None
            self.play(action)

    @property
    def state(self) -> Array:
        return self.states[-1]

    @property
    def moves(self) -> Array | None:
        """The actions as a player takes them, a batch of one. None where the board was set up."""
        return np.array([self.actions], np.int16) if self.from_start else None

    @property
    def mover(self) -> int:
        return int(self._surveys[-1].player[0])

    @property
    def by_chance(self) -> bool:
        """Whether the dice decide the next step."""
        return self.result is None and bool(self.game.by_chance(self.state[None])[0])

    @property
    def rolls(self) -> list[int]:
        """The plies that the dice decided."""
        return np.flatnonzero(self.game.by_chance(np.stack(self.states))[:-1]).tolist()

    @property
    def returns(self) -> list[float]:
        return self.game.returns_batch(self.state[None])[0].tolist()

    @property
    def movers(self) -> list[int]:
        """Who made each move. Turns need not alternate."""
        return [int(survey.player[0]) for survey in self._surveys[:-1]]

    @property
    def result(self) -> int | None:
        """1, 0 or -1 for the first player, or None while the game is open."""
        survey = self._surveys[-1]
        if self.resigned:
            return -int(survey.sign[0])
        if survey.open[0] and len(self.actions) < self.game.drawn_after:
            return None
        if survey.open[0]:
            return int(first_place(np.array([self.returns]))[0])
        return int(np.sign(count.score) if (count := self.count) else survey.result[0])

    @property
    def ending(self) -> str:
        """Why the rules have ended the game, where the game can say so."""
        return "" if self._surveys[-1].open[0] else self.game.why_over(self.state)

    @property
    def count(self) -> AgreedCount | None:
        """The count of a game that has one, and was played to its end."""
        if not self.game.has_final_count or self._surveys[-1].open[0]:
            return None
        return agreed_count(self.game, self.state, self.marks)

    @property
    def legal(self) -> list[int]:
        """The actions on offer. None in a finished game."""
        return np.flatnonzero(self._offered).tolist()

    @property
    def _offered(self) -> Array:
        stopped = self.resigned or len(self.actions) >= self.game.drawn_after
        return self._surveys[-1].moves[0] & (not stopped)

    def name(self, action: int) -> str:
        return RESIGNATION if action == RESIGN else self.notation.name(self.state, action)

    def find(self, name: str) -> int:
        """Return the legal action called `name`, or explain why there is none."""
        legal = self._offered
        gives_up = name.lower() == RESIGNATION and not self.game.has_returns
        action = self.notation.find(self.state, legal, name)
        if action is None and gives_up and legal.any():
            return RESIGN
        if action is None:
            raise InputError(self.notation.objection(self.state, legal, name))
        return action

    def play(self, action: int) -> None:
        """Make a legal move. If the game's rules fail on it, nothing changes."""
        if action == RESIGN:
            self.resigned = True
            return
        state = self.game.step(self.state, action)
        self._surveys.append(self.game.survey(state[None]))
        self.states.append(state)
        self.actions.append(action)

    def captures(self) -> list[int]:
        """Return how many of the opponent's stones each side has taken off the board."""
        boards = np.stack([self.game.stones(state) for state in self.states])
        return [int(((boards[:-1] == stone) & (boards[1:] == 0)).sum()) for stone in (2, 1)]

    def record(self, names: Sequence[str], told: Transcript | None = None) -> str | None:
        """Return the game as SGF or PGN, if it has such a form. A `told` result comes first."""
        if not record_suffix(self.game):
            return None
        result = self.result
        margin = "R" if self.resigned else ""
        if told and told.result is not None:
            result, margin = told.result, told.margin
        elif count := self.count:
            margin = f"{abs(count.score):g}"
        if isinstance(self.game, OwnNotation):
            return self.game.write_record(self.states[0], self.actions, names, result)
        set_up = None if self.from_start else self.states[0]
        return game_tree(self.game, self.actions, names, result, margin, set_up)

    def take_back(self, side: int) -> list[int]:
        """Undo the last move of `side` and all that followed. Return the moves undone."""
        rolls = set(self.rolls)
        plies = [ply for ply, mover in enumerate(self.movers) if mover == side and ply not in rolls]
        if not plies:
            return []
        ply = plies[-1]
        undone = self.actions[ply:]
        self.marks = []
        del self.actions[ply:], self.states[ply + 1 :], self._surveys[ply + 1 :]
        return undone
