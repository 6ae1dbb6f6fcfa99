"""The user's own Agent, whose moves are checked before the compiled rules trust them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.plugins import instantiate, load_target
from azero.base.seeds import Rng
from azero.games.game import Game


class OwnAgent(Agent):
    """Lends `inner` copies of the positions, and refuses anything but one legal action for each."""

    def __init__(self, inner: Agent) -> None:
        self.inner = inner

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        answer = self.inner.act(
            game, states.copy(), rng, None if history is None else history.copy()
        )
        actions, name = np.asarray(answer), type(self.inner).__name__
        if actions.shape != (len(states),) or actions.dtype.kind not in "iu":
            raise InputError(
                f"{name}.act must return one integer for each of its {len(states)} states, "
                f"not {clip(repr(answer))}."
            )
        for action, legal in zip(actions.tolist(), game.survey(states).moves, strict=True):
            if not (0 <= action < game.actions and legal[action]):
                raise InputError(
                    f"{name} chose the illegal action {action} on {game.board}. "
                    "Choose where game.legal(state) is true."
                )
        return actions.astype(np.int64)

    def close(self) -> None:
        self.inner.close()


def own_agent(target: str, arguments: Mapping[str, Any]) -> OwnAgent:
    """Build the Agent that the user named as `module.Class`."""
    kind = load_target(target)
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise InputError(f"{clip(target, 200)} is not a player. Derive it from azero.Agent.")
    return OwnAgent(instantiate(target, keywords=arguments))
