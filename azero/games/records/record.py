"""Records: games that were read, and then played out by the rules, many in lockstep."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.abilities import OwnNotation, variant
from azero.games.display import Transcript
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.positions import Positions
from azero.games.random_start import RandomStart
from azero.games.records.cells import write_board
from azero.games.records.instances import read_instance, write_instance
from azero.games.rules import MAX_PLIES


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """The last position of a game, and what is known of the way there."""

    game: Game
    state: Array
    played: tuple[int, ...]
    """The actions since `set_up`, or since the game's start. Omitted passes are among them."""
    set_up: Array | None
    """The state where play began, if that is not the game's start."""
    over: bool
    """Whether the rules have ended the game."""
    result: int | None
    """1, 0 or -1 for the first player: by the rules if it is over, or else as the file says.

    Where a board is counted, the file comes first.
    """
    best_moves: frozenset[int] | None
    told: Transcript
    """What the file says: its `place` there, the players, the `group` and more."""

    @property
    def actions(self) -> tuple[int, ...] | None:
        """The actions from the game's start, or None where the board was set up."""
        return self.played if self.set_up is None else None

    @property
    def history(self) -> Array | None:
        """`actions` as a player takes them, a batch of one."""
        return None if self.actions is None else np.array([self.actions], np.int16)

    @property
    def by_chance(self) -> bool:
        """Whether the dice decide the next step."""
        return bool(self.game.by_chance(self.state[None])[0])

    def states(self) -> Array:
        """Return each state on the way, from the first to the last."""
        states = [self.game.start() if self.set_up is None else self.set_up]
        for action in self.played:
            states.append(self.game.step(states[-1], action))
        return np.stack(states)

    def every_position(self) -> list["Record"]:
        """Return the game cut short before each move, and then the whole of it."""
        states = list(self.states()[:-1])
        if isinstance(self.game, OwnNotation):
            states = [self.game.played_on(state) for state in states]
        earlier = [
            replace(self, state=state, played=self.played[:ply], over=False, best_moves=None)
            for ply, state in enumerate(states)
        ]
        return [*earlier, self]

    def write(self, notation: Notation) -> str:
        """Spell the last position: by its moves, or by its cells where the board was set up."""
        if isinstance(self.game, RandomStart):
            assert self.set_up is not None
            names = notation.names_of(self.played, self.set_up)
            return " ".join([write_instance(self.game, self.set_up), *names])
        if self.actions is None:
            return write_board(self.game, self.state)
        return notation.write(self.actions)


def positions_of(records: list[Record]) -> Positions:
    """Return the last positions as one batch. A board that was set up has an empty history."""
    history = np.full((len(records), max(len(r.actions or ()) for r in records)), -1, np.int16)
    for row, record in enumerate(records):
        history[row, : len(record.actions or ())] = record.actions or ()
    return Positions(np.stack([record.state for record in records]), history)


_BATCH = 512
_SEATS = "first", "second"


def replay(
    transcripts: Sequence[Transcript], notation: Notation, fixed: Collection[str] = ()
) -> Iterator[Record]:
    """Yield the Record of each transcript. The first that breaks the rules raises an InputError.

    Each is played with its own settings, but for the `fixed` keys.
    """
    game = notation.game
    for first in range(0, len(transcripts), _BATCH):
        replays = [_Replay(told, notation, fixed) for told in transcripts[first : first + _BATCH]]
        states = np.stack([r.game.start() if r.set_up is None else r.set_up for r in replays])
        rows = list(range(len(replays)))
        while rows := [row for row in rows if replays[row].goes_on]:
            survey = game.survey(states[rows])
            for row, mover, legal in zip(rows, survey.player.tolist(), survey.moves, strict=True):
                replays[row].advance(states[row], mover, legal)
            if rows := [row for row in rows if not replays[row].fault]:
                actions = np.array([replays[row].actions[-1] for row in rows])
                states[rows] = game.step_batch(states[rows], actions)
        survey = game.survey(states)
        for row, one in enumerate(replays):
            yield one.record(states[row], survey.moves[row], float(survey.result[row]))


class _Replay:
    """One transcript on its way. A fault stops it, and waits until its Record is asked for."""

    def __init__(self, told: Transcript, notation: Notation, fixed: Collection[str]) -> None:
        self.told = told
        self.notation = notation
        self.game = notation.game
        self.names: list[str] = []
        self.read = 0
        self.actions: list[int] = []
        self.fault = ""
        self.set_up: Array | None = None
        try:
            settings = {key: value for key, value in told.settings.items() if key not in fixed}
            self.game = variant(self.game, settings)
            self.set_up = self._set_up()
            moves = told.moves
            if isinstance(self.game, OwnNotation):
                self.set_up, moves = self.game.read_set_up(moves)
            if isinstance(self.game, RandomStart):
                self.set_up, moves = read_instance(self.game, moves)
            elif self.set_up is not None and np.array_equal(self.set_up, self.game.start()):
                self.set_up = None
            self.names = notation.split(moves)
        except InputError as error:
            self.fault = str(error)

    @property
    def goes_on(self) -> bool:
        return self.read < len(self.names) and not self.fault

    def advance(self, state: Array, mover: int, legal: Array) -> None:
        """Choose the next action: the next written move, or a forced pass that was left out."""
        name = self.names[self.read]
        in_turn = not self.told.movers or self.told.movers[self.read] == mover
        action = self.notation.find_tolerated(state, legal, name) if in_turn else None
        if action is not None:
            self.read += 1
        elif np.count_nonzero(legal) == 1 and len(self.actions) < MAX_PLIES:
            action = self.notation.find(state, legal, "pass")
        if action is not None:
            self.actions.append(action)
            return
        reason = self.notation.objection(state, legal, name)
        if legal.any() and not in_turn:
            reason = f"it is the {_SEATS[mover]} player's turn"
        self.fault = f"move {self.read + 1}, '{clip(name, 20)}': {reason}."

    def record(self, state: Array, legal: Array, result: float) -> Record:
        best = None if self.fault else self._best_moves(state, legal)
        if self.fault:
            raise InputError(f"{self.told.place}: {self.fault}" if self.told.place else self.fault)
        over = not np.isnan(result)
        known = int(result) if over else self.told.result
        if self.game.has_final_count and self.told.result is not None:
            known = self.told.result  # its players may have agreed on dead stones
        played = tuple(self.actions)
        return Record(self.game, state, played, self.set_up, over, known, best, self.told)

    def _set_up(self) -> Array | None:
        stones, board = self.told.stones, self.game.board
        if stones is None:
            return None
        if len(stones) != board.cells:
            raise InputError(
                f"it has {len(stones)} cells, but {self.game.name} on {board} has {board.cells}. "
                "Check game and board."
            )
        return self.game.set_up(stones.reshape(board.height, board.width), self.told.to_move)

    def _best_moves(self, state: Array, legal: Array) -> frozenset[int] | None:
        """Return the moves listed as best, or those whose scores keep the position's result."""
        scores = self.told.scores
        listed = self._find_all(self.told.best_moves, state, legal, "best move")
        if bad := self._find_all(self.told.bad_moves, state, legal, "move to avoid"):
            listed = listed or sorted(set(np.flatnonzero(legal).tolist()) - set(bad))
        scored = self._find_all(" ".join(scores), state, legal, "listed move")
        if listed or not scored or not len(scored) == len(scores) == np.count_nonzero(legal):
            return frozenset(listed) or None  # a move without a score may be as good as any
        signs = np.sign(list(scores.values()))
        return frozenset(np.array(scored)[signs == signs.max()].tolist())

    def _find_all(self, text: str, state: Array, legal: Array, role: str) -> list[int]:
        actions = []
        for name in self.notation.split(text):
            action = self.notation.find(state, legal, name)
            if action is None:
                reason = self.notation.objection(state, legal, name)
                self.fault = f"{role} '{clip(name, 20)}': {reason}."
                return []
            actions.append(action)
        return actions
