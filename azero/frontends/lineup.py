"""What one `azero play` offers: its games and players, with their agents kept warm."""

import threading
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from azero.agents.agent import Agent, Analysis
from azero.agents.specs import PlayerSettings, Roster, Spec, read_spec
from azero.base.errors import InputError, clip
from azero.base.seeds import stream
from azero.frontends.networks import home_board, shipped_for
from azero.frontends.session import Session
from azero.frontends.table import Table
from azero.games.catalog import BUILT_IN, GameConfig

Seats = tuple[str | None, str | None]
"""The ids of the first and the second player. None is a person."""

_KEPT = 8
"""Tables and agents held in memory at once."""


class Lineup:
    """Only its constructor reads specs. Afterwards a player is an id, looked up at a table.

    Threads may share it: one agent thinks at a time.
    """

    def __init__(
        self, settings: PlayerSettings, player: str | None, against: str | None, board: str | None
    ) -> None:
        named = {"player": player, "against": against}
        self._own = {key: read_spec(text) for key, text in named.items() if text}
        roster = Roster(list(self._own.values()), settings, [board] if board else [])
        self.games = {name: GameConfig(name=name) for name in BUILT_IN}
        self.games[roster.game.label] = roster.game
        self.boards = [str(game.board) for game in roster.games]
        """The boards that the user or the checkpoints named."""
        self._settings, self._rng = settings, stream(settings.seed, "play")
        self._agents: dict[tuple[Table, str, int], Agent] = {}
        self._thinking = threading.Lock()
        self.table = lru_cache(_KEPT)(self._set_table)
        first_board = self.boards[0] if board else _first_board(roster, self._own)
        self.first = self.table(roster.game.label, first_board)
        """The table that the user asked for."""
        for key, spec in self._own.items():
            self._agent(self.first, key, spec)  # refuses a player that cannot play there

    def seats(self, you_first: bool) -> Seats:
        """Return who sits where at the first table."""
        player = "player" if "player" in self._own else self.first.default
        if "against" in self._own:
            return player, "against"
        return (None, player) if you_first else (player, None)

    def move(self, table: Table, player: str, session: Session) -> int:
        """Return the action that a player chooses."""
        spec, now = _find(table, player, session), session.positions
        with self._thinking:
            agent = self._agent(table, player, spec)
            return int(agent.act(table.game, now.states, self._rng, now.history)[0])

    def analyze(self, table: Table, player: str, session: Session, search: bool = True) -> Analysis:
        """Return a player's view. Without `search`, that of its network alone."""
        spec, now = _find(table, player, session), session.positions
        rng = stream(self._settings.seed, "advice")  # asking leaves the game's own stream alone
        with self._thinking:
            agent = self._agent(table, player, spec if search else replace(spec, number=0))
            return agent.analyze(table.game, now.states, rng, now.history)

    def close(self) -> None:
        """Release the agents, and so end any outside engine."""
        for agent in list(self._agents.values()):
            agent.close()

    def _set_table(self, game: str, board: str) -> Table:
        if game not in self.games:
            raise InputError(f"the game '{clip(game)}' is not on offer.")
        settings = self._settings.model_copy(update={"game": self.games[game]})
        return Table(Roster([], settings, [board]), self._own)

    def _agent(self, table: Table, player: str, spec: Spec) -> Agent:
        key = table, player, spec.number
        opponent = next((other for name, other in table.own.items() if name != player), None)
        agent = self._agents.pop(key, None) or table.roster.agent(spec, table.game, opponent)
        self._agents[key] = agent  # the least recently used comes first
        if len(self._agents) > _KEPT:
            self._agents.pop(next(iter(self._agents))).close()
        return agent


def _find(table: Table, player: str, session: Session) -> Spec:
    """Return the player who is asked about the session's position, if it can be asked."""
    if session.result is not None:
        raise InputError("the game is already over.")
    if player not in table.players:
        raise InputError(f"the player '{clip(player)}' is not on offer for this game and board.")
    return table.players[player]


def _first_board(roster: Roster, own: Mapping[str, Spec]) -> str:
    """Return the board to start on where the user names none."""
    chosen = "player" in own or any(spec.path for spec in own.values())
    names = [] if chosen else shipped_for(roster.game.label)
    return home_board(names[0]) if names else str(roster.games[0].board)
