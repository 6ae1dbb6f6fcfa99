"""One `azero play`: the games and players that it offers, and their moves and opinions."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from azero.agents.agent import Analysis
from azero.agents.counting import agreed_count
from azero.agents.specs import AgentFactory, PlayerSettings, Spec, read_spec
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.seeds import stream
from azero.frontends.common.agent_cache import AgentCache
from azero.frontends.common.compiling import NOTICE, CompileWatch
from azero.frontends.common.history import History
from azero.frontends.common.player import Player
from azero.frontends.common.setup import Setup
from azero.frontends.common.shipped import home_board, shipped_for
from azero.games.catalog import BUILT_IN, GameConfig
from azero.games.playouts import roll

Seats = tuple[str | None, ...]
"""The id of the player in each seat. None is a person."""

_KEPT_SETUPS, _SURE = 8, 0.7


class Session:
    """Only its constructor reads specs. Afterwards a player is an id, looked up in a Setup.

    Threads may share it.
    """

    def __init__(
        self, settings: PlayerSettings, player: str | None, against: str | None, board: str | None
    ) -> None:
        named = {"player": player, "against": against}
        self._own = {key: read_spec(text) for key, text in named.items() if text}
        factory = AgentFactory(list(self._own.values()), settings, [board] if board else [])
        self.games = {name: GameConfig(name=name) for name in BUILT_IN}
        self.games[factory.game.label] = factory.game
        self.boards = [str(game.board) for game in factory.games]
        """The boards that the user or the checkpoints named."""
        self.game_is_named = settings.game.chosen or any(s.checkpoint for s in self._own.values())
        self.fixed = set(settings.game.arguments)
        """The game's keys that the user gave. They hold for saved games too."""
        self._settings, self._rng = settings, stream(settings.seed, "play")
        self.setup = lru_cache(_KEPT_SETUPS)(self._new_setup)
        first_board = self.boards[0] if board else _first_board(factory, self._own)
        self.first = self.setup(factory.game.label, first_board)
        """The game and board that the user asked for."""
        for own in self.first.own.values():
            own.new_agent()  # refuses a player that cannot play there
        _ = self.first.players  # listing them walks a user's game, which may fail
        self._agents, self._compiler = AgentCache(), CompileWatch()

    def seats(self, yours: int) -> Seats:
        """Return who sits where in the first game. In a game for one, a named player is watched."""
        game = self.first.game
        player = "player" if "player" in self._own else self.first.default
        if yours >= game.seats or (game.seats == 1 and "against" in self._own):
            key = "side" if yours else "against"
            players = "one player" if game.seats == 1 else f"{game.seats} players"
            raise InputError(f"{game.name} is a game for {players}. Leave {key} out.")
        if "against" in self._own or (game.seats == 1 and self._own):
            return player, *["against"] * (game.seats - 1)
        return tuple(None if seat == yours else player for seat in range(game.seats))

    def roll(self, history: History) -> int:
        """Return what the dice give."""
        return int(roll(history.game, history.state[None], self._rng.random(1))[0])

    def move(self, player: Player, history: History) -> int:
        """Return the action that a player chooses, or RESIGN."""
        states = _open_state(history)
        if self._accepts_the_end(player, history):
            return history.actions[-1]
        with self._agents.borrow(player) as agent:
            return int(agent.act_or_resign(history.game, states, self._rng, history.moves)[0])

    def analyze(self, player: Player, history: History) -> Analysis:
        """Return a player's view of the present position."""
        states = _open_state(history)
        rng = stream(self._settings.seed, "advice")  # asking leaves the game's own stream alone
        with self._agents.borrow(player) as agent:
            return agent.analyze(history.game, states, rng, history.moves)

    def delay(self) -> str | None:
        """Say what holds answers up just now, other than thinking."""
        if self._compiler.busy:
            return NOTICE
        loading = self._agents.loading
        return None if loading is None else f"Loading {loading.name}. Later moves come sooner."

    def close(self) -> None:
        """Release the agents, and so end any outside engine."""
        self._agents.close()
        self._compiler.close()

    def _accepts_the_end(self, player: Player, history: History) -> bool:
        """After a pass, a network passes too if it is sure of the winner that the count names."""
        game, last = history.game, history.actions[-1:]
        passed = last and last[0] in history.legal and history.name(last[0]) == "pass"
        if not (game.has_final_count and passed and player.spec.uses_network):
            return False
        values = self.analyze(player, history).values
        lead = agreed_count(game, history.state).score * (1 - 2 * history.mover)
        return values is not None and bool(values[0] * np.sign(lead) > _SURE)

    def _new_setup(self, game: str, board: str) -> Setup:
        if game not in self.games:
            raise InputError(f"the game '{clip(game)}' is not on offer.")
        settings = self._settings.model_copy(update={"game": self.games[game]})
        return Setup(AgentFactory([], settings, [board]), self._own)


def _open_state(history: History) -> Array:
    if history.result is not None:
        raise InputError("the game is already over.")
    if history.by_chance:
        raise InputError("the dice decide here, and no player.")
    return history.state[None]


def _first_board(factory: AgentFactory, own: Mapping[str, Spec]) -> str:
    """Return the board to start on where the user names none."""
    chosen = "player" in own or any(spec.path for spec in own.values())
    names = [] if chosen else shipped_for(factory.game.label)
    return home_board(names[0]) if names else str(factory.games[0].board)
