"""The PettingZoo environment: two learners take turns."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from azero.base.arrays import Array
from azero.envs.views import RENDER_MODES, Rewards, View
from azero.games.game import Game


class TwoPlayerEnv(AECEnv):  # type: ignore[misc]
    """`player_0` moves first. An illegal move loses the game.

    An observation has the game's encoding, which is from the side of the player to move, and an
    action mask, which is empty for the other player.
    """

    metadata = {  # noqa: RUF012
        "name": "azero_game_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(self, game: Game, rewards: Rewards, render_mode: str | None = None) -> None:
        super().__init__()
        self.game, self._payout = game, rewards
        self.render_mode, self._view = render_mode, View(game, render_mode)
        self.possible_agents = ["player_0", "player_1"]
        self.action_spaces = {name: spaces.Discrete(game.actions) for name in self.possible_agents}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=self._view.space(),
                action_mask=spaces.Box(0, 1, (game.actions,), np.int8),
            )
            for name in self.possible_agents
        }
        self.reset()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._state, self.agents = self.game.start(), list(self.possible_agents)
        self._plies = 0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, bool]] = {name: {} for name in self.agents}
        self.agent_selection = self.agents[self.game.to_move(self._state)]

    def observe(self, agent: str) -> dict[str, Array]:
        mask = self._view.legal(self._state) & (agent == self.agent_selection)
        return {"observation": self._view.planes(self._state), "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        if 0 <= action < self.game.actions and self._view.legal(self._state)[action]:
            self._state = self.game.step(self._state, int(action))
            result = self.game.result(self._state)
        else:
            result, self.infos[mover] = 2 * self.agents.index(mover) - 1, {"illegal_move": True}
        self.agent_selection = self.agents[self.game.to_move(self._state)]
        self._plies += 1
        if result is None and self._plies >= self.game.drawn_after:
            self.truncations = dict.fromkeys(self.agents, True)
        if result is not None:
            outcomes = zip(self.agents, (int(result), -int(result)), strict=True)
            self.rewards = {name: self._payout.of(outcome) for name, outcome in outcomes}
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return self._view.render(self._state)

    def close(self) -> None:
        """There is nothing to release."""
