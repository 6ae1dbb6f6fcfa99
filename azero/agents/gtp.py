"""`gtp:COMMAND`: an outside program, spoken to over the Go Text Protocol."""

import time
from typing import NamedTuple

import numpy as np

from azero.agents.agent import Agent
from azero.agents.gomocup import EngineConfig, EngineError
from azero.agents.program import Program, split_command
from azero.base.arrays import Array
from azero.base.cancel import Cancelled
from azero.base.errors import clip
from azero.base.seeds import Rng
from azero.games.abilities import (
    variant_at,
)
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.positions import RESIGN

COLOURS = ("black", "white")
GTP_NAMES = {"swap": "swap-pieces"}
"""The moves that GTP calls otherwise."""
_CLEAN_UP = "kgs-genmove_cleanup"
_THINKING_SECONDS = 120
"""Added to the patience, as the program is told no clock, and may load a network first."""


class _Move(NamedTuple):
    seat: int
    name: str
    forced: bool = False
    """Whether it was a pass for want of any move. Some Othello engines refuse to hear of those."""


class GtpAgent(Agent):
    """Runs the command, and relays moves to it under the game's own names for them."""

    repeatable = False
    one_game_at_a_time = True
    leaves_dead_stones = True
    _program: Program
    """It exists while `_notation` is set."""

    def __init__(self, command: str, config: EngineConfig) -> None:
        self.command, self.config = command, config
        self._arguments = split_command(command, "gtp")
        self._notation: Notation | None = None
        self._known: list[_Move] = []
        """The moves on the engine's own board."""
        self._komi: float | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        actions = self.act_or_resign(game, states, rng, history)
        if (actions == RESIGN).any():
            raise self._fault("resigned where a move is needed. Switch its resigning off")
        return actions

    def act_or_resign(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Array:
        if history is None:
            history = np.empty((len(states), 0), np.int16)
        lines = [moves[moves >= 0].tolist() for moves in history]
        try:
            notation = self._started(game)
            return np.array(
                [self._move(notation, *pair) for pair in zip(states, lines, strict=True)]
            )
        except Cancelled:
            self.close()  # its late answer would pass for the next one
            raise

    def clean_up(self, game: Game, state: Array, history: Array) -> int | None:
        notation = self._started(game)
        if self._ask(f"known_command {_CLEAN_UP}", may_fail=True).lower() != "true":
            return None
        return self._move(notation, state, history[history >= 0].tolist(), _CLEAN_UP)

    def close(self) -> None:
        if self._notation is not None:
            self._notation = None
            self._program.end("quit")
            del self._program

    def _started(self, game: Game) -> Notation:
        if self._notation is not None and self._notation.game is game:
            return self._notation
        self.close()
        try:
            self._program = Program(self._arguments, {})
        except OSError as error:
            raise self._fault(f"could not be started: {error.strerror}") from None
        self._notation, self._known, self._komi = Notation(game), [], None
        width, height = game.board.width, game.board.height
        size = f"boardsize {width}" if width == height else f"boardsize {width} {height}"
        self._ask(size)
        self._ask("clear_board")
        return self._notation

    def _move(
        self, notation: Notation, state: Array, actions: list[int], ask: str = "genmove"
    ) -> int:
        game = variant_at(notation.game, state, actions)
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
        patience = self.config.turn_ms / 1000 + self.config.grace_seconds + _THINKING_SECONDS
        program, deadline, line = self._program, time.monotonic() + patience, ""
        program.send(command)
        while not line.startswith(("=", "?")):
            try:
                line = program.receive(deadline)
            except EOFError:
                raise self._fault(f"crashed or quit on {command}{program.last_words()}") from None
            except TimeoutError:
                raise self._fault(
                    f"hung: no answer to {command} within {patience:g} s{program.last_words()}. "
                    "If it is only slow, raise engine.grace_seconds"
                ) from None
        if line.startswith("?") and not may_fail:
            raise self._fault(f"refused {command}: {clip(line[1:].strip(), 120)}")
        return line[1:].strip()

    def _fault(self, what: str) -> EngineError:
        self.close()
        return EngineError(f"gtp:{self.command} {what}.")


def from_gtp(name: str) -> str:
    """Return azero's name for a move that GTP may call otherwise."""
    ours = {theirs: move for move, theirs in GTP_NAMES.items()}
    return ours.get(name.lower(), name)


def _to_gtp(name: str) -> str:
    return GTP_NAMES.get(name, name)


def _way_to(notation: Notation, state: Array, actions: list[int]) -> list[_Move]:
    """List the moves to a state. Of a board that was set up, list the stones instead."""
    game, states = notation.game, [notation.game.start()]
    for action in actions:
        states.append(game.step(states[-1], action))
    if not np.array_equal(states[-1], state):
        stones = game.stones(state).ravel().tolist()
        return [_Move(own - 1, game.move_name(cell)) for cell, own in enumerate(stones) if own]
    survey = game.survey(np.stack(states))
    names = [_to_gtp(name) for name in notation.names_of(actions)]
    return [
        _Move(int(seat), name, forced=name == "pass" and moves.sum() == 1)
        for seat, moves, name in zip(survey.player, survey.moves, names, strict=False)
    ]
