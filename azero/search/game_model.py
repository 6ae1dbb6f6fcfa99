"""The Model of AlphaZero: a game's own rules, and an evaluator for priors and values."""

from functools import partial

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.games.rules import Survey
from azero.net.runtimes.evaluator import Evaluator
from azero.net.runtimes.network_evaluator import NetworkEvaluator, utility
from azero.search.cache import EvaluationCache
from azero.search.config import SearchRules
from azero.search.model import Expansion, Model
from azero.search.moves import evaluate_moves, fill_seats, list_moves


class GameModel(Model):
    """With forced moves on, it heeds the game's tactics, and plays an only move within a step."""

    provable = True

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        self.game, self.evaluator, self.actions = game, evaluator, game.actions
        forced = config.forces_moves_in(game)
        self.survey = game.tactics if forced else game.survey
        self._settle = game.play_only_moves if forced else game.survey
        self._score_weight = config.score_weight_in(game)
        if self._score_weight and isinstance(evaluator, NetworkEvaluator):
            evaluator = partial(evaluator, score_weight=self._score_weight)
        self._evaluate = (
            EvaluationCache(evaluator, game)
            if config.cache
            else partial(evaluate_moves, evaluator, game)
        )

    def root(self, states: Array) -> Expansion:
        return self._describe(states, self.survey(states))

    def step(self, states: Array, actions: Array) -> Expansion:
        states = self.game.step_batch(states, actions)
        return self._describe(states, self._settle(states))

    def most_moves(self, states: Array) -> int:
        return int(self.game.survey(states).moves.sum(axis=1).max())

    def _describe(self, states: Array, survey: Survey) -> Expansion:
        actions, known = list_moves(survey.moves), ~survey.open
        logits, for_mover = self._evaluate(states, actions, known)
        results = survey.result
        if self._score_weight and known.any():
            shares = self.game.final_count(states[known]).score / self.game.board.cells
            results = results.astype(np.float32)
            results[known] = utility(results[known], shares, self._score_weight)
        values, rewards = np.zeros((2, len(states), 2), np.float32)
        fill_seats(survey.player, results, for_mover, values)
        return Expansion(states, survey.player, actions, logits, values, rewards, known)
