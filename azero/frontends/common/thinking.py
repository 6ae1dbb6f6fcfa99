"""What both engines do around a move: get ready before the first, and ponder after each."""

import math
import threading
from typing import Annotated, Any

from azero.agents.agent import Agent
from azero.agents.network import NetworkAgent
from azero.agents.spec import split_spec
from azero.base.arrays import stream
from azero.base.settings import NoEffect
from azero.games.game import Game


def _cannot_ponder(engine: Any) -> bool:
    counted = engine.player and split_spec(engine.player)[1] is not None
    return counted or not (engine.has_network and engine.search.keep_tree)


Ponder = Annotated[
    bool, NoEffect("unless a network searches by the clock, and keeps its tree", _cannot_ponder)
]


def warm_up(agent: Agent, game: Game, timed: bool) -> None:
    """Load and compile all that a move needs."""
    if isinstance(agent, NetworkAgent):
        agent.warm_up(game, timed)
    start = game.start_batch(1)
    if timed or not isinstance(agent, NetworkAgent):
        game.step_batch(start, agent.act_by(-math.inf, game, start, stream("warm-up")))


class Pondering:
    """Searches on a thread, on the opponent's time. Stop it before the agent is used again."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, agent: Agent, game: Game) -> None:
        if self._enabled and isinstance(agent, NetworkAgent):
            self._stop.clear()
            self._thread = threading.Thread(
                target=agent.ponder, args=(game, self._stop), daemon=True
            )
            self._thread.start()

    def stop(self) -> None:
        if self._thread:
            self._stop.set()
            self._thread.join()
            self._thread = None
