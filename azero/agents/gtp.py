"""`gtp:COMMAND`: an outside program, spoken to over the Go Text Protocol."""

from typing import NamedTuple

import numpy as np

from azero.agents.program import OutsideAgent
from azero.base.arrays import Array
from azero.base.errors import clip
from azero.games.abilities import variant_at
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.positions import RESIGN

COLOURS = ("black", "white")
GTP_NAMES = {"swap": "swap-pieces"}
"""The moves that GTP calls otherwise."""
_CLEAN_UP = "kgs-genmove_cleanup"


class _Move(NamedTuple):
    seat: int
    name: str
    forced: bool = False
    """Whether it was a pass for want of any move. Some Othello engines refuse to hear of those."""


class GtpAgent(OutsideAgent):
    """Relays moves under the game's own names for them."""

    protocol = "gtp"
    farewell = "quit"
    extra_seconds = 120  # the program is told no clock, and may load a network first
    leaves_dead_stones = True
    _known: list[_Move]
    """The moves on the engine's own board."""
    _komi: float | None

    def clean_up(self, game: Game, state: Array, history: Array) -> int | None:
        if self._game is not game:
            self._start(game)
        if self._ask(f"known_command {_CLEAN_UP}", may_fail=True).lower() != "true":
            return None
        return self._move(game, state, history[history >= 0].tolist(), _CLEAN_UP)

    def _greet(self, game: Game) -> None:
        self._notation = Notation(game)
        self._known = []
        self._komi = None
        width, height = game.board.width, game.board.height
        self._ask(f"boardsize {width}" if width == height else f"boardsize {width} {height}")
        self._ask("clear_board")

    def _move(self, game: Game, state: Array, actions: list[int], ask: str = "genmove") -> int:
        notation = self._notation
        game = variant_at(game, state, actions)
        legal, seat = game.legal(state), game.to_move(state)
        if (only_pass := notation.find(state, legal, "pass")) is not None and legal.sum() == 1:
            return only_pass
        self._send_komi(game)
        self._send_position(_way_to(Notation(game), state, actions))
        answer = self._ask(f"{ask} {COLOURS[seat]}").lower()
        if answer == "resign":
            return RESIGN
        action = notation.find_tolerated(state, legal, from_gtp(answer))
        if action is None:
            why = notation.objection(state, legal, from_gtp(answer))
            hint = f": {why}. Set it to azero's rules, which the manual lists"
            raise self._fault(f"played the illegal move '{clip(answer, 20)}' on {game.board}{hint}")
        self._known.append(_Move(seat, _to_gtp(notation.name(state, action))))
        return action

    def _send_komi(self, game: Game) -> None:
        """Each opening may have its own. The points for a handicap go with it."""
        settings = game.rule_settings()
        komi = settings["komi"] + settings.get("handicap", 0) if "komi" in settings else None
        if komi != self._komi:
            self._ask(f"komi {komi:g}")
            self._komi = komi

    def _send_position(self, moves: list[_Move]) -> None:
        if moves[: len(self._known)] != self._known:
            self._ask("clear_board")
            self._known = []
        for move in moves[len(self._known) :]:
            self._ask(f"play {COLOURS[move.seat]} {move.name}", may_fail=move.forced)
        self._known = moves

    def _ask(self, command: str, may_fail: bool = False) -> str:
        """Send a command whose answer is one line, and return that. Other output is skipped."""
        self._program.send(command)
        line = next(line for line in self._answers(command) if line.startswith(("=", "?")))
        if line.startswith("?") and not may_fail:
            raise self._fault(f"refused {command}: {clip(line[1:].strip(), 120)}")
        return line[1:].strip()


def from_gtp(name: str) -> str:
    """Return azero's name for a move that GTP may call otherwise."""
    ours = {theirs: move for move, theirs in GTP_NAMES.items()}
    return ours.get(name.lower(), name)


def _to_gtp(name: str) -> str:
    return GTP_NAMES.get(name, name)


def _way_to(notation: Notation, state: Array, actions: list[int]) -> list[_Move]:
    """List the moves to a state. Of a board that was set up, list the stones instead."""
    game = notation.game
    states = [notation.game.start()]
    for action in actions:
        states.append(game.step(states[-1], action))
    if not np.array_equal(states[-1], state):
        stones = game.stones(state).ravel().tolist()
        occupied = np.flatnonzero(stones).tolist()
        return [_Move(stones[cell] - 1, game.move_name(cell)) for cell in occupied]
    survey = game.survey(np.stack(states))
    names = [_to_gtp(name) for name in notation.names_of(actions)]
    return [
        _Move(int(seat), name, forced=name == "pass" and moves.sum() == 1)
        for seat, moves, name in zip(survey.player, survey.moves, names, strict=False)
    ]
