"""The Model of AlphaZero: a game's own rules, and an evaluator for priors and values."""

from functools import partial

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import inline_kernel, kernel
from azero.games.game import Game
from azero.games.rules import Survey
from azero.net.runtimes.evaluator import Evaluator
from azero.net.runtimes.network_evaluator import NetworkEvaluator, utility
from azero.search.cache import EvaluationCache
from azero.search.config import SearchRules
from azero.search.model import Expansion, Model

_SEAT_SIGNS = np.array([1, -1], np.float32)


class GameModel(Model):
    """With forced moves on, it heeds the game's tactics, and plays an only move within a step."""

    provable = True

    def __init__(self, game: Game, evaluator: Evaluator, config: SearchRules) -> None:
        self.game, self.evaluator, self.actions = game, evaluator, game.actions
        self.forced_moves = config.forced_moves
        self.survey = game.tactics if config.forced_moves else game.survey
        self._score_weight, self._ask = config.score_weight_in(game), evaluator
        if self._score_weight and isinstance(evaluator, NetworkEvaluator):
            self._ask = partial(evaluator, score_weight=self._score_weight)
        self._cache = EvaluationCache(self._evaluate, game) if config.cache else self._evaluate

    def root(self, states: Array) -> Expansion:
        return self._describe(states, self.survey(states))

    def step(self, states: Array, actions: Array) -> Expansion:
        states = self.game.step_batch(states, actions)
        survey = latest = self.survey(states)
        rows = np.arange(len(states))
        for _ in range(self.game.drawn_after if self.forced_moves else 0):
            forced, only = _only_moves(latest.moves, latest.result)
            if not len(forced):
                break
            rows = rows[forced]
            states[rows] = self.game.step_batch(states[rows], only)
            latest = self.survey(states[rows])
            survey.player[rows], survey.moves[rows], survey.result[rows] = latest
        return self._describe(states, survey)

    def most_moves(self, states: Array) -> int:
        return int(self.game.survey(states).moves.sum(axis=1).max())

    def _describe(self, states: Array, survey: Survey) -> Expansion:
        actions, unknown = list_moves(survey.moves), survey.open
        logits = np.zeros(actions.shape, np.float32)
        for_first = survey.result.astype(np.float32)
        if self._score_weight and not unknown.all():
            shares = self.game.final_count(states[~unknown]).score / self.game.board.cells
            for_first[~unknown] = utility(for_first[~unknown], shares, self._score_weight)
        logits[unknown], for_mover = self._cache(states[unknown], actions[unknown])
        for_first[unknown] = for_mover * survey.sign[unknown]
        values = for_first[:, None] * _SEAT_SIGNS
        rewards = np.zeros(values.shape, np.float32)
        return Expansion(states, survey.player, actions, logits, values, rewards, ~unknown)

    def _evaluate(self, states: Array, actions: Array) -> tuple[Array, Array]:
        logits, values = self._ask(states)
        return logits[np.arange(len(states))[:, None], actions], values


@kernel
def list_moves(moves: Array) -> Array:
    """Turn a mask, bool[B, actions], into int32[B, W]: each row's actions, padded with -1."""
    width = 1
    for row in range(len(moves)):
        width = max(width, _count(moves[row]))
    actions = np.full((len(moves), width), -1, np.int32)
    for row in range(len(moves)):
        listed = 0
        for action in range(moves.shape[1]):
            if moves[row, action]:
                actions[row, listed] = action
                listed += 1
    return actions


@kernel
def _only_moves(moves: Array, results: Array) -> tuple[Array, Array]:
    """Return the open rows that have a single move, and those moves."""
    rows, actions = np.empty(len(moves), np.int64), np.empty(len(moves), np.int64)
    count = 0
    for row in range(len(moves)):
        if np.isnan(results[row]) and _count(moves[row]) == 1:
            rows[count], actions[count] = row, np.argmax(moves[row])
            count += 1
    return rows[:count], actions[:count]


@inline_kernel
def _count(mask: Array) -> int:
    """Count the True values. This loop is vectorised, and `np.count_nonzero` here is not."""
    count = np.int32(0)
    for i in range(len(mask)):
        count = np.int32(count + np.int32(mask[i]))
    return int(count)
