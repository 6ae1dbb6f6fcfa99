"""One `azero play`: the games and players that it offers, and their moves and views."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from azero.agents.agent import Agent, Analysis
from azero.agents.counting import agreed_count
from azero.agents.factory import AgentFactory
from azero.agents.network import NetworkAgent
from azero.agents.settings import PlayerSettings
from azero.agents.spec import Spec, read_spec
from azero.base.arrays import Array, stream
from azero.base.errors import InputError, clip
from azero.base.jit import CompileWatch
from azero.frontends.common.history import History
from azero.frontends.common.players import Player, Setup, home_board, shipped_for
from azero.games.abilities import repeats
from azero.games.catalog import BUILT_IN, GameConfig
from azero.games.game import Game
from azero.games.positions import roll
from azero.games.random_start import new_starts

MAX_IDLE = 8


class AgentCache:
    """Nobody waits for another's search: where a player's agent is lent out, it gets a second."""

    def __init__(self) -> None:
        self.loading: Player | None = None
        """The network that is being loaded."""
        self._idle: list[tuple[Player, Agent]] = []
        """The least recently used comes first."""
        self._lent: list[Agent] = []
        self._lists_lock, self._loading_lock = threading.Lock(), threading.Lock()

    @contextmanager
    def borrow(self, player: Player) -> Iterator[Agent]:
        """Lend an agent of `player` for the block."""
        agent = self._take_idle(player) or self._load(player)
        self._lent.append(agent)
        try:
            yield agent
        finally:
            self._lent.remove(agent)
            self._put_back(player, agent)

    def close(self) -> None:
        """Release all agents, and so end any outside engine."""
        for agent in [*self._lent, *(agent for _, agent in self._idle)]:
            agent.close()

    def _take_idle(self, player: Player) -> Agent | None:
        with self._lists_lock:
            for index, (owner, _) in enumerate(self._idle):
                if owner is player:
                    return self._idle.pop(index)[1]
        return None

    def _put_back(self, player: Player, agent: Agent) -> None:
        with self._lists_lock:
            self._idle.append((player, agent))
            surplus, self._idle = self._idle[:-MAX_IDLE], self._idle[-MAX_IDLE:]
        for _, unused in surplus:
            unused.close()

    def _load(self, player: Player) -> Agent:
        if not player.spec.uses_network:
            return player.new_agent()
        with self._loading_lock:  # torch seeds and traces through global state
            self.loading = player
            try:
                agent = player.new_agent()
                if isinstance(agent, NetworkAgent):
                    agent.warm_up(player.game, timed=False)
            finally:
                self.loading = None
        return agent


NOTICE = "Compiling for this machine. That can take a minute, but only once after an install."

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
        self._named = {key: read_spec(text) for key, text in named.items() if text}
        factory = AgentFactory(list(self._named.values()), settings, [board] if board else [])
        if not repeats(factory.games[0]):
            raise InputError(
                f"{factory.games[0].name} does not repeat for a seed, so its moves cannot be shown "
                "again or taken back. Use azero arena."
            )
        self.games = {name: GameConfig(name=name) for name in BUILT_IN}
        self.games[factory.game.label] = factory.game
        self.boards = [str(game.board) for game in factory.games]
        """The boards that the user or the checkpoints named."""
        self.game_is_named = settings.game.chosen or any(s.checkpoint for s in self._named.values())
        self.fixed = set(settings.game.arguments)
        """The game's keys that the user gave. They hold for saved games too."""
        self._settings = settings
        self._rng = stream(settings.seed, "play")
        self.setup = lru_cache(_KEPT_SETUPS)(self._new_setup)
        first_board = self.boards[0] if board else _first_board(factory, self._named)
        self.first = self.setup(factory.game.label, first_board)
        """The game and board that the user asked for."""
        for named_player in self.first.named.values():
            named_player.new_agent()  # refuses a player that cannot play there
        _ = self.first.players  # listing them walks a user's game, which may fail
        self._agents, self._compiler = AgentCache(), CompileWatch()

    def seats(self, yours: int) -> Seats:
        """Return who sits where in the first game. In a game for one, a named player is watched."""
        game = self.first.game
        player = "player" if "player" in self._named else self.first.default
        if yours >= game.seats or (game.seats == 1 and "against" in self._named):
            key = "side" if yours else "against"
            players = "one player" if game.seats == 1 else f"{game.seats} players"
            raise InputError(f"{game.name} is a game for {players}. Leave {key} out.")
        if "against" in self._named or (game.seats == 1 and self._named):
            return player, *["against"] * (game.seats - 1)
        return tuple(None if seat == yours else player for seat in range(game.seats))

    def deal(self, game: Game, number: int = 0) -> Array | None:
        """Return the start of a game that draws it. The seed and `number` decide which."""
        if not game.has_random_start:
            return None
        return new_starts(game, 1, stream(self._settings.seed, "start", number))[0]

    def roll(self, history: History) -> int:
        return int(roll(history.game, history.state[None], self._rng.random(1))[0])

    def move(self, player: Player, history: History) -> int:
        states = _open_state(history)
        if self._accepts_the_end(player, history):
            return history.actions[-1]
        with self._agents.borrow(player) as agent:
            return int(agent.act_or_resign(history.game, states, self._rng, history.moves)[0])

    def analyze(self, player: Player, history: History) -> Analysis:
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
        last = history.actions[-1:]
        passed = last and last[0] in history.legal and history.name(last[0]) == "pass"
        if not (history.game.has_final_count and passed and player.spec.uses_network):
            return False
        values = self.analyze(player, history).values
        lead = agreed_count(history.game, history.state).score * (1 - 2 * history.mover)
        return values is not None and bool(values[0] * np.sign(lead) > _SURE)

    def _new_setup(self, game: str, board: str) -> Setup:
        if game not in self.games:
            raise InputError(f"the game '{clip(game)}' is not on offer.")
        settings = self._settings.model_copy(update={"game": self.games[game]})
        return Setup(AgentFactory([], settings, [board]), self._named)


def _open_state(history: History) -> Array:
    if history.result is not None:
        raise InputError("the game is already over.")
    if history.by_chance:
        raise InputError("the dice decide here, and no player.")
    return history.state[None]


def _first_board(factory: AgentFactory, named: Mapping[str, Spec]) -> str:
    """Return the board to start on where the user names none."""
    chosen = "player" in named or any(spec.path for spec in named.values())
    names = [] if chosen else shipped_for(factory.game.label)
    return home_board(names[0]) if names else str(factory.games[0].board)
