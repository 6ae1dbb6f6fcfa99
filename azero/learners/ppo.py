"""Stable-Baselines3's masked PPO (Schulman et al., 2017), against a fixed opponent."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor
from torch import nn

from azero.agents.specs import read_spec
from azero.arena.match import Match
from azero.arena.openings import openings
from azero.arena.panel import Panel
from azero.base.arrays import Array, nest, unnest
from azero.base.files import make_folder
from azero.base.seeds import derive_seed, stream
from azero.envs.gym_env import OpponentEnv
from azero.envs.rewards import Rewards
from azero.net.checkpoint import Checkpoint
from azero.net.model import load_weights, weights_of
from azero.training.config import TrainConfig
from azero.training.learner import DivergedError, Learner, Lesson
from azero.training.optimizer_state import optimizer_arrays, restore_optimizer
from azero.training.trainer import rate_factor

_ENVIRONMENTS, _ROLLOUT, _MONITOR_FILES = 10, 1000, 100
_NO_MOVES = np.empty((1, 0), np.int16)


class Ppo(Learner):
    """Learns both seats: each episode draws one at random."""

    def __init__(self, config: TrainConfig, panel: Panel) -> None:
        assert config.run_dir
        self.run, self.config, self.panel, self.game = config, config.ppo, panel, panel.games[0]
        self.folder, self.rate = Path(config.run_dir), self.config.lr
        self.rewards = Rewards(self.config.win, self.config.draw, self.config.loss)
        self.opponent = read_spec(self.config.opponent)
        if self.opponent.checkpoint:
            self.opponent.checkpoint.require(self.opponent.text, config.game, config.net)
        trial = self._environments()
        trial.get_attr("opponent")[0].act(self.game, self.game.start_batch(1), stream(0), _NO_MOVES)
        trial.close()  # an opponent that cannot play this board has said so before the run begins
        self.model = MaskablePPO(
            "MlpPolicy",
            trial,
            learning_rate=lambda _: self.rate,
            n_steps=_ROLLOUT // _ENVIRONMENTS,
            batch_size=_ROLLOUT // 4,
            gamma=1.0,
            ent_coef=self.config.entropy,
            stats_window_size=self.config.steps,
            policy_kwargs={"net_arch": list(self.config.layers)},
            seed=derive_seed(config.seed, "network") % 2**31,
            device="cpu",  # such small layers are slower on a GPU
        )
        policy = self.model.policy
        self.actor = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)

    def _environments(self) -> DummyVecEnv:
        opponent = self.panel.roster.agent(self.opponent, self.game)
        return DummyVecEnv([lambda: OpponentEnv(self.game, opponent, self.rewards)] * _ENVIRONMENTS)

    def learn(self, iteration: int, progress: float, best: Checkpoint) -> Lesson:
        torch.set_num_threads(1)
        model, steps = self.model, self.config.steps
        self.rate = self.config.lr * rate_factor(progress, self.run.trainer.decay_from)
        monitor = make_folder(self.folder / "monitor", "run_dir") / f"{iteration:06d}"
        environments = VecMonitor(self._environments(), str(monitor))
        board = str(self.folder / "tensorboard") if self.config.tensorboard else None
        logger = configure(board, ["tensorboard"]) if board else Logger(None, [])
        try:
            # Each iteration starts afresh from its own seed, so a resumed run repeats exactly.
            model.set_env(environments)
            model.set_logger(logger)
            model.set_random_seed(derive_seed(self.run.seed, "ppo", iteration) % 2**31)
            model.num_timesteps, model.ep_info_buffer = (iteration - 1) * steps, None
            model.learn(steps, reset_num_timesteps=False)
            logged = dict(logger.name_to_value)
        except ValueError as error:  # torch's check of the policy's distribution
            raise DivergedError from error
        finally:
            environments.close()
            logger.close()
        episodes: list[dict[str, float]] = list(model.ep_info_buffer or [])
        metrics = {
            "loss/policy": float(logged["train/policy_gradient_loss"]),
            "loss/value": float(logged["train/value_loss"]),
            "train/policy_entropy": -float(logged["train/entropy_loss"]),
            "train/learning_rate": self.rate,
            "monitor/episodes": len(episodes),
            "monitor/reward": float(np.mean([episode["r"] for episode in episodes])),
            "monitor/length": float(np.mean([episode["l"] for episode in episodes])),
            **self._evaluate(replace(best, weights=self.weights()), iteration),
        }
        goal = self.config.stop_reward
        if goal is None:
            goal = self.rewards.draw if self.opponent.text == "minimax" else self.rewards.win
        work = steps * self.game.board.cells
        return Lesson(metrics, steps, work, metrics["evaluation/reward"] >= goal - 1e-9)

    def _evaluate(self, latest: Checkpoint, iteration: int) -> dict[str, float]:
        roster, games = self.panel.roster, self.config.evaluation_games
        players = roster.playing(latest, 0), roster.agent(self.opponent, self.game)
        starts = openings(self.game, 0, (games + 1) // 2, stream(0))
        seed = derive_seed(self.run.seed, "evaluation", iteration)
        scores = self.panel.play([Match(self.game, players, starts, seed, games)])[0].scores
        rewards = [self.rewards.of(round(2 * score - 1)) for score in scores]
        return {
            "evaluation/reward": float(np.mean(rewards)),
            "evaluation/loss_rate": float(np.mean(scores == 0)),
        }

    def weights(self) -> dict[str, Array]:
        return weights_of(self.actor)

    def memory(self) -> dict[str, Array]:
        policy = self.model.policy
        optimizer = optimizer_arrays(policy.optimizer)
        return nest("policy", weights_of(policy)) | nest("optimizer", optimizer)

    def restore(self, weights: Mapping[str, Array], memory: Mapping[str, Array]) -> list[str]:
        load_weights(self.actor, weights)
        if memory:
            load_weights(self.model.policy, unnest("policy", memory))
            restore_optimizer(self.model.policy.optimizer, unnest("optimizer", memory))
        return []

    def tidy(self) -> None:
        for path in sorted(self.folder.glob("monitor/*.monitor.csv"))[:-_MONITOR_FILES]:
            path.unlink()
