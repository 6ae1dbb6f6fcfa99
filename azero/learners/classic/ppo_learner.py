"""Stable-Baselines3's masked PPO (Schulman et al., 2017), against a fixed opponent."""

import importlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger, configure
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor
from torch import nn

from azero.agents.playing import play_games, results_of
from azero.agents.spec import read_spec
from azero.base.arrays import Array, derive_seed, nest, stream, unnest
from azero.base.files import make_folder
from azero.envs.environments import OpponentEnv, Rewards
from azero.games.positions import Positions
from azero.learners.classic.ppo import PpoSettings, ppo_player
from azero.learners.learner import DivergedError, Iteration, Learner, Metrics, Setup
from azero.learners.optimizer_state import optimizer_arrays, restore_optimizer
from azero.learners.schedule import rate_factor
from azero.net.networks import load_weights, weights_of

_ENVIRONMENTS = 10
_ROLLOUT = 1000
_MONITOR_FILES = 100
_NO_MOVES = np.empty((1, 0), np.int16)


class Ppo(Learner):
    """Learns both seats: each episode draws one at random."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config: PpoSettings = setup.config
        self.config = config.ppo
        self.game = setup.games[0]
        self.folder = setup.folder
        self.rate = self.config.lr
        if self.config.tensorboard:
            importlib.import_module("tensorboard")  # so that its absence shows before any work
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
        opponent = self.setup.factory.agent(self.opponent, self.game)
        return DummyVecEnv([lambda: OpponentEnv(self.game, opponent, self.rewards)] * _ENVIRONMENTS)

    def learn(self, iteration: Iteration) -> Metrics:
        torch.set_num_threads(1)
        model, steps = self.model, self.config.steps
        decay_from = self.setup.config.trainer.decay_from
        self.rate = self.config.lr * rate_factor(iteration.progress, decay_from)
        monitor = make_folder(self.folder / "monitor", "run_dir") / f"{iteration.number:06d}"
        environments = VecMonitor(self._environments(), str(monitor))
        board = str(self.folder / "tensorboard") if self.config.tensorboard else None
        logger = configure(board, ["tensorboard"]) if board else Logger(None, [])
        try:
            # Each iteration starts afresh from its own seed, so a resumed run repeats exactly.
            model.set_env(environments)
            model.set_logger(logger)
            model.set_random_seed(derive_seed(iteration.seed, "ppo", iteration.number) % 2**31)
            model.num_timesteps = (iteration.number - 1) * steps
            model.ep_info_buffer = None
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
            **self._evaluate(iteration),
        }
        goal = self.config.stop_reward
        if goal is None:
            goal = self.rewards.draw if self.opponent.text == "minimax" else self.rewards.win
        self.goal_reached = metrics["evaluation/reward"] >= goal - 1e-9
        return metrics | {"evaluations": steps}

    def _evaluate(self, iteration: Iteration) -> Metrics:
        """Play the opponent from the start, from both seats in turn."""
        games = self.config.evaluation_games
        latest = ppo_player(replace(iteration.network, weights=self.weights()))
        starts = Positions.start(self.game)[np.zeros(games, int)]
        seats = np.arange(games) % 2
        with closing(self.setup.factory.agent(self.opponent, self.game)) as opponent:
            lineups = np.column_stack([seats, 1 - seats])
            rng = iteration.rng("evaluation")
            played = play_games(self.game, (latest, opponent), starts, lineups, rng)
            ends = Positions.join(list(played))
        outcomes = (results_of(self.game, ends) * (1 - 2 * seats)).astype(int)
        return {
            "evaluation/reward": float(np.mean([self.rewards.of(outcome) for outcome in outcomes])),
            "evaluation/loss_rate": float(np.mean(outcomes == -1)),
        }

    def weights(self) -> dict[str, Array]:
        return weights_of(self.actor)

    def state(self) -> dict[str, Array]:
        optimizer = optimizer_arrays(self.model.policy.optimizer)
        return nest("policy", weights_of(self.model.policy)) | nest("optimizer", optimizer)

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        load_weights(self.actor, weights)
        if state:
            load_weights(self.model.policy, unnest("policy", state))
            restore_optimizer(self.model.policy.optimizer, unnest("optimizer", state))
        return []

    def tidy(self) -> None:
        for path in sorted(self.folder.glob("monitor/*.monitor.csv"))[:-_MONITOR_FILES]:
            path.unlink()
