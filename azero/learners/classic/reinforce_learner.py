"""REINFORCE by self-play (Williams, 1992), on a perceptron: 9-18-9 for tic-tac-toe."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from azero.base.arrays import Array, Rng, derive_seed
from azero.base.errors import InputError
from azero.games.positions import pick
from azero.learners.classic.reinforce import ReinforceSettings, signed_cells
from azero.learners.learner import DivergedError, Iteration, Learner, Metrics, Setup, game_metrics
from azero.learners.optimizer_state import optimizer_arrays, restore_optimizer
from azero.net.networks import load_weights


class Reinforce(Learner):
    """Makes each move likelier in proportion to the reward that its player got in the end."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config: ReinforceSettings = setup.config
        self.config = config.reinforce
        self.game = setup.games[0]
        if self.game.as_text(self.game.start()) is not None:
            raise InputError(
                f"learner=reinforce sees a board's stones, and {self.game.name} shows none. "
                "Use another learner."
            )
        cells = self.game.board.cells
        hidden = self.config.hidden or 2 * cells
        torch.manual_seed(derive_seed(config.seed, "network"))
        layers = nn.Linear(cells, hidden), nn.ReLU(), nn.Linear(hidden, self.game.actions)
        self.network = nn.Sequential(*layers)
        kind = torch.optim.Adam if self.config.optimizer == "adam" else torch.optim.SGD
        self.optimizer = kind(self.network.parameters(), lr=self.config.lr)

    def learn(self, iteration: Iteration) -> Metrics:
        torch.set_num_threads(1)
        rng = iteration.rng("reinforce")
        results = list[float]()
        plies = 0
        losses = []
        entropies = []
        while (left := self.config.games - len(results)) > 0:
            moves, outcomes = self._play(min(left, self.config.games_per_update), rng)
            loss, entropy = self._update(moves, outcomes)
            results += outcomes.tolist()
            plies += len(moves["action"])
            losses.append(loss)
            entropies.append(entropy)
        metrics = game_metrics(results, plies)
        metrics["loss/policy"] = float(np.mean(losses))
        metrics["train/policy_entropy"] = float(np.mean(entropies))
        return metrics | {"evaluations": plies}

    def _log_policy(self, cells: Array, legal: Array) -> Tensor:
        logits = self.network(torch.from_numpy(cells))
        return logits.masked_fill(~torch.from_numpy(legal), -1e9).log_softmax(dim=1)

    @torch.no_grad()
    def _play(self, count: int, rng: Rng) -> tuple[dict[str, Array], Array]:
        """Play games side by side. Return a column per fact about the moves, and the results."""
        states = self.game.start_batch(count)
        steps = list[dict[str, Array]]()
        while len(rows := np.flatnonzero((survey := self.game.survey(states)).open)):
            if len(steps) == self.game.drawn_after:
                break
            cells = signed_cells(self.game, states[rows])
            legal = survey.moves[rows]
            policy = self._log_policy(cells, legal).exp().numpy()
            if not np.isfinite(policy).all():
                raise DivergedError
            actions = pick(policy, rng) if self.config.sample else (policy + legal).argmax(axis=1)
            wild = rng.random(len(rows)) < self.config.epsilon
            actions[wild] = pick(legal[wild], rng)
            ply = np.full(len(rows), len(steps))
            sign = survey.sign[rows]
            position = {"game": rows, "ply": ply, "sign": sign, "cells": cells, "legal": legal}
            steps.append(position | {"action": actions, "wild": wild})
            states[rows] = self.game.step_batch(states[rows], actions)
        moves = {key: np.concatenate([step[key] for step in steps]) for key in steps[0]}
        return moves, np.nan_to_num(survey.result)

    def _update(self, moves: dict[str, Array], results: Array) -> tuple[float, float]:
        """Take one step along reward * gradient of log(probability of the move played)."""
        config = self.config
        outcome = (results[moves["game"]] * moves["sign"]).astype(int)
        reward = np.array([config.draw, config.win, config.loss], np.float32)[outcome]
        if config.baseline:
            reward -= (np.bincount(moves["ply"], reward) / np.bincount(moves["ply"]))[moves["ply"]]
        if config.sample:  # the gradient is unbiased only for moves that the policy itself drew
            reward[moves["wild"]] = 0
        logs = self._log_policy(moves["cells"], moves["legal"])
        played = logs[torch.arange(len(logs)), torch.from_numpy(moves["action"])]
        entropy = -(logs.exp() * logs).sum(dim=1)
        loss = -(torch.from_numpy(reward) * played + config.entropy * entropy).sum() / len(results)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item(), entropy.mean().item()

    def state(self) -> dict[str, Array]:
        return optimizer_arrays(self.optimizer)

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        load_weights(self.network, weights)
        restore_optimizer(self.optimizer, state)
        return []
