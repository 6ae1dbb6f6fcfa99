"""The player behind the GTP engine, on whatever board and komi the client asks for."""

import math

from azero.agents.specs import AgentFactory, read_spec
from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.seeds import stream
from azero.frontends.common.shipped import shipped_for
from azero.frontends.gtp.position import Position
from azero.frontends.gtp.settings import GtpSettings
from azero.games.board import largest_board
from azero.games.notation import Notation


class GtpPlayer:
    """Keeps its network, and what that has evaluated, from move to move."""

    def __init__(self, settings: GtpSettings) -> None:
        self._spec = read_spec(settings.player or _shipped_player(settings))
        self._rng = stream(settings.seed, "gtp")
        if self._spec.kind == "engine":
            raise InputError(f"{self._spec.text} is an engine already. Run its command directly.")
        if not (settings.game.chosen or self._spec.checkpoint):
            settings = settings.changed(game=settings.game.changed(name="go").model_dump())
        known = AgentFactory([self._spec], settings, [settings.board] if settings.board else [])
        known.games[0].require_duel("GTP", "Choose another game.")
        if not Notation(known.games[0]).fixed:
            raise InputError(f"GTP cannot name the moves of {known.games[0].name}. Choose another.")
        self._settings = settings.changed(game=known.game.model_dump())
        self._board = largest_board([str(game.board) for game in known.games])
        self.change()
        self.game.without_dead(self.game.start())  # so that it is compiled before a clock runs

    def change(self, board: str | None = None, komi: float | None = None) -> None:
        """Go to another board or komi, and load all that a move needs, off the clock."""
        settings, board = self._settings, board or self._board
        if komi is not None:
            settings = settings.changed(game=settings.game.changed(komi=komi).model_dump())
        factory = AgentFactory([self._spec], settings, [board])
        game = factory.games[0]
        agent = factory.agent(self._spec, game)
        start = game.start_batch(1)
        game.step_batch(start, agent.act_by(-math.inf, game, start, self._rng))
        self._settings, self._board, self.game, self.agent = settings, board, game, agent

    def move(self, position: Position, state: Array, deadline: float) -> int:
        """Return the action for an open state of `position`."""
        question = self.game, state[None], self._rng
        if self._spec.names_simulations:
            action = int(self.agent.act(*question)[0])
        else:
            action = int(self.agent.act_by(deadline, *question)[0])
        if position.notation.names[action] != "pass":
            return action
        duties = position.moves_before_passing(state)
        if not len(duties):
            return action
        return int(duties[self.agent.analyze(*question).policy[0, duties].argmax()])


def _shipped_player(settings: GtpSettings) -> str:
    label = settings.game.label if settings.game.chosen else "go"
    if not (names := shipped_for(label)):
        raise InputError(
            f"no network for {label} comes with azero. Name one, as in player=runs/NAME"
        )
    return names[0]
