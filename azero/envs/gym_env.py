"""The Gymnasium environment: one learner against a fixed opponent."""

from typing import Any

import gymnasium
import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.envs.views import RENDER_MODES, Rewards, View
from azero.games.game import Game
from azero.games.positions import Positions

Info = dict[str, Any]


class OpponentEnv(gymnasium.Env[Array, Any]):
    """Each step plays the learner's move and then the opponent's answer.

    An illegal move ends the episode as a loss, with `info["illegal_move"]` set. The legal moves
    are in `info["action_mask"]`, and in `action_masks()`, where masked PPO looks for them.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        game: Game,
        opponent: Agent,
        rewards: Rewards,
        seat: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if seat not in (None, 0, 1):
            raise InputError("seat must be 0 (first), 1 (second) or None (drawn each episode).")
        self.game, self.opponent, self.rewards = game, opponent, rewards
        self.render_mode, self._view = render_mode, View(game, render_mode)
        self.observation_space = self._view.space()
        self.action_space = gymnasium.spaces.Discrete(game.actions)
        self._fixed_seat, self._seat, self._position = seat, 0, Positions.start(game)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        drawn = int(self.np_random.integers(2))
        self._seat = drawn if self._fixed_seat is None else self._fixed_seat
        self._position = Positions.start(self.game)
        self._let_opponent_move()
        return self._observe(illegal=False)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        legal = bool(0 <= action < self.game.actions and self.action_masks()[action])
        if legal:
            self._position = self._position.after(self.game, np.array([action]))
            self._let_opponent_move()
        result = self.game.result(self._state)
        if result is not None:  # even if the opponent ended the game before the learner's turn
            reward = self.rewards.of(int(result) * (1 - 2 * self._seat))
        else:
            reward = 0.0 if legal else self.rewards.of(-1)
        observation, info = self._observe(illegal=not legal and result is None)
        ended = result is not None or not legal
        return observation, reward, ended, self._at_limit and not ended, info

    def action_masks(self) -> Array:
        """Return bool[actions]: the legal moves."""
        return self._view.legal(self._state)

    def render(self) -> Any:
        return self._view.render(self._state)

    def close(self) -> None:
        self.opponent.close()

    @property
    def _state(self) -> Array:
        return self._position.states[0]

    @property
    def _at_limit(self) -> bool:
        return self._position.history.shape[1] >= self.game.drawn_after

    def _let_opponent_move(self) -> None:
        game = self.game
        while game.result(self._state) is None and game.to_move(self._state) != self._seat:
            if self._at_limit:
                return
            now = self._position
            action = self.opponent.act(game, now.states, self.np_random, now.history)
            self._position = now.after(game, action)

    def _observe(self, illegal: bool) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        mask = self.action_masks().astype(np.int8)
        info = {"action_mask": mask, "seat": self._seat, "illegal_move": illegal}
        return self._view.planes(self._state), info
