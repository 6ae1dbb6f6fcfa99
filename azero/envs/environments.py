"""The environments: one learner against a fixed opponent for Gymnasium, and two for PettingZoo."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.notation import Notation
from azero.games.positions import Positions
from azero.games.rules import require_duel


class Rewards(NamedTuple):
    """The reward at the end of a game. Every step before it gives 0."""

    win: float = 1.0
    draw: float = 0.0
    loss: float = -1.0

    def of(self, outcome: int) -> float:
        """Return the reward for a player's own outcome: 1, 0 or -1."""
        return float((self.draw, self.win, self.loss)[outcome])


RENDER_MODES = ["ansi", "human", "rgb_array"]
_CELL = 40
_COLOURS = {".": (245, 245, 245), "X": (0, 114, 178), "O": (213, 94, 0)}


class View:
    """Observations and pictures of one game."""

    def __init__(self, game: Game, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode must be None or one of {', '.join(RENDER_MODES)}.")
        require_duel(game, "an environment", "Use another game.")
        self.game = game
        self.mode = render_mode
        self._notation = Notation(game)

    def space(self) -> spaces.Box:
        """Return the space of `planes`. The Game contract does not bound an encoding."""
        return spaces.Box(-np.inf, np.inf, self.planes(self.game.start()).shape, np.float32)

    def planes(self, state: Array) -> Array:
        """Return the game's own encoding, as the player to move sees it."""
        return np.ascontiguousarray(self.game.encode(state), np.float32)

    def legal(self, state: Array) -> Array:
        """Return bool[actions]. No move is legal in a finished game."""
        return self.game.survey(state[None]).moves[0]

    def render(self, state: Array) -> str | Array | None:
        """Return text or a picture, or print the text, as the render mode says."""
        if self.mode == "rgb_array":
            return self._picture(state)
        if self.mode == "human":
            print(self._notation.draw(state))
        return self._notation.draw(state) if self.mode == "ansi" else None

    def _picture(self, state: Array) -> Array:
        board = self.game.board
        offset = np.arange(_CELL) - (_CELL - 1) / 2
        disc = np.hypot(offset[:, None], offset) < 0.4 * _CELL
        tiles = np.full((board.cells, _CELL, _CELL, 3), _COLOURS["."], np.uint8)
        tiles[:, disc] = np.array([_COLOURS[mark] for mark in self._notation.marks(state)])[:, None]
        tiles[:, [0, -1]] = tiles[:, :, [0, -1]] = 200
        grid = tiles.reshape(board.height, board.width, _CELL, _CELL, 3).swapaxes(1, 2)
        return grid.reshape(board.height * _CELL, board.width * _CELL, 3)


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
        self.game = game
        self.opponent = opponent
        self.rewards = rewards
        self.render_mode = render_mode
        self._view = View(game, render_mode)
        self.observation_space = self._view.space()
        self.action_space = gymnasium.spaces.Discrete(game.actions)
        self._fixed_seat = seat
        self._seat = 0
        self._position = Positions.start(game)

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
        self.render_mode = render_mode
        self._view = View(game, render_mode)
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
        self._state = self.game.start()
        self.agents = list(self.possible_agents)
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
            result = 2 * self.agents.index(mover) - 1
            self.infos[mover] = {"illegal_move": True}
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
