"""Keep agents ready from move to move, and lend each to one thread at a time."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from azero.agents.agent import Agent
from azero.base.seeds import stream
from azero.frontends.common.player import Player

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
                agent, game = player.new_agent(), player.game
                agent.act_by(-math.inf, game, game.start_batch(1), stream(0, "warm-up"))
            finally:
                self.loading = None
        return agent
