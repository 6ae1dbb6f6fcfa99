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
from azero.search.moves import list_moves, logits_of, play_only_moves

_SEAT_SIGNS = np.array([1, -1], np.float32)


class GameModel(Model):
    """With forced moves on, it heeds the game's tactics, and plays an only move within a step."""

    provable = True

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        self.game, self.evaluator, self.actions = game, evaluator, game.actions
        self.forced_moves = config.forced_moves
        self.survey = game.tactics if config.forced_moves else game.survey
        self._score_weight = config.score_weight_in(game)
        if self._score_weight and isinstance(evaluator, NetworkEvaluator):
            evaluator = partial(evaluator, score_weight=self._score_weight)
        evaluate = partial(_evaluate, evaluator)
        self._cache = EvaluationCache(evaluate, game) if config.cache else evaluate

    def root(self, states: Array) -> Expansion:
        return self._describe(states, self.survey(states))

    def step(self, states: Array, actions: Array) -> Expansion:
        states = self.game.step_batch(states, actions)
        survey = self.survey(states)
        if self.forced_moves:
            play_only_moves(self.game, states, survey)
        return self._describe(states, survey)

    def most_moves(self, states: Array) -> int:
        return int(self.game.survey(states).moves.sum(axis=1).max())

    def _describe(self, states: Array, survey: Survey) -> Expansion:
        actions, known = list_moves(survey.moves), ~survey.open
        logits, rows = np.zeros(actions.shape, np.float32), np.flatnonzero(~known)
        for_first = survey.result.astype(np.float32)
        if self._score_weight and known.any():
            shares = self.game.final_count(states[known]).score / self.game.board.cells
            for_first[known] = utility(for_first[known], shares, self._score_weight)
        logits[rows], for_mover = self._cache(states.take(rows, 0), actions.take(rows, 0))
        for_first[rows] = for_mover * survey.sign[rows]
        values = for_first[:, None] * _SEAT_SIGNS
        rewards = np.zeros(values.shape, np.float32)
        return Expansion(states, survey.player, actions, logits, values, rewards, known)


def _evaluate(evaluator: Evaluator, states: Array, actions: Array) -> tuple[Array, Array]:
    logits, values = evaluator(states)
    return logits_of(logits, actions), values
