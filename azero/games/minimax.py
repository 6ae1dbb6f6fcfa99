"""Alpha-beta search for any Game, exact or to a depth."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from azero.base import cancel
from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.rules import is_batched, require_duel

Score = TypeVar("Score", int, Array)

WIN = 100_000_000
"""A win in n plies scores WIN - n for the winner. Heuristic scores stay far below WIN / 2."""
EXACT = 10_000
"""A depth that no game reaches."""


class OutOfReachError(InputError):
    """A position needs more search than the solver's limit allows."""

    row = 0
    """Its place in the batch."""


class Solver:
    """Scores positions for their mover. This class works on any game, in plain Python.

    A game with a compiled search overrides `search` alone. Limits count work, never time, so an
    answer or a refusal is the same on every machine.
    """

    LIMIT = 150_000
    """What one position may cost in all its searches together: here, nodes."""
    MAX_ENTRIES = 500_000

    def __init__(self, game: Game, depth: int = EXACT) -> None:
        require_duel(game, "minimax", "Use mcts:N or rules, and no exact verdict.")
        self.game, self.depth = game, depth
        self.work = 0
        """All work so far, in cells looked at."""
        self._left = self._row = 0
        self._symmetries = np.array([symmetry.state for symmetry in game.symmetries()])
        self._bounds: dict[tuple[bytes, int], tuple[int, int]] = {}
        self._way: set[bytes] = set()
        """The states between the root and the node in hand."""

    def values(self, states: Array) -> Array:
        """Return the true result of each state for the first player: 1, 0 or -1."""
        signs = np.concatenate([self._signs(part) for part in self._parts(states)])
        return signs * self.game.survey(states).sign

    def best_moves(self, states: Array) -> tuple[Array, Array]:
        """Return the score of each unfinished state, and the mask of all moves that reach it."""
        scores, moves = zip(*map(self._best_moves, self._parts(states)), strict=True)
        return np.concatenate(scores), np.concatenate(moves)

    def _parts(self, states: Array) -> Iterator[Array]:
        """Yield the states in parts, and renew the allowance for each.

        Hard positions go one by one, so that a refusal or a Ctrl-C never waits for a whole batch.
        """
        size = 256 if self.depth <= 2 or self.game.solvable else 1
        for start in range(0, max(1, len(states)), size):
            cancel.check()
            self._left = self.LIMIT * size
            self._row = start
            yield states[start : start + size]

    def _signs(self, states: Array) -> Array:
        window = np.ones(len(states), np.int64)
        return np.sign(self.search(states, EXACT, -window, window))

    def _best_moves(self, states: Array) -> tuple[Array, Array]:
        before = self.game.survey(states)
        scores = self._scores(states)
        rows, actions = np.nonzero(before.moves)
        children = self.game.step_batch(states[rows], actions)
        flip = (self.game.survey(children).sign * before.sign[rows]).astype(np.int64)
        needed = farther(scores)[rows]
        alpha = np.where(flip > 0, needed - 1, -needed)
        reached = flip * self.search(children, self._next(self.depth), alpha, alpha + 1) >= needed
        best = np.zeros_like(before.moves)
        best[rows[reached], actions[reached]] = True
        return scores, best

    def _scores(self, states: Array) -> Array:
        if self.depth != EXACT:
            window = np.full(len(states), WIN)
            return self.search(states, self.depth, -window, window)
        # Find who wins first. Then ask "within n plies?" for rising n, which prunes far better
        # than one search with a wide window.
        scores = self._signs(states)
        rows = np.flatnonzero(scores)
        plies = 1
        while len(rows):
            sign = scores[rows]
            alpha = np.where(sign > 0, WIN - plies - 1, plies - WIN)
            done = sign * self.search(states[rows], EXACT, alpha, alpha + 1) >= WIN - plies
            scores[rows[done]] *= WIN - plies
            rows = rows[~done]
            plies = plies + 1
        return scores

    def search(self, states: Array, depth: int, alpha: Array, beta: Array) -> Array:
        """Return int64[B] scores: exact between `alpha` and `beta`, else a bound beyond them."""
        scores = np.zeros(len(states), np.int64)
        for row, state in enumerate(states):
            self._way.clear()
            try:
                scores[row] = self._negamax(state, depth, int(alpha[row]), int(beta[row]))
            except RecursionError:
                raise self.refusal(depth) from None
        return scores

    def refusal(self, depth: int) -> OutOfReachError:
        """Word the error for a search that ran over its limit."""
        where = f"{self.game.name} on {self.game.board}"
        error = OutOfReachError(
            f"minimax cannot solve a position of {where} within its limit. "
            "Use minimax:D, which looks D plies ahead, as in minimax:4."
            if depth == EXACT
            else f"minimax:{self.depth} is too deep for {where}. Use minimax:D with a smaller D."
        )
        error.row = self._row
        return error

    def _endless(self) -> OutOfReachError:
        error = OutOfReachError(
            f"minimax cannot solve {self.game.name} on {self.game.board}, as a position can come "
            "back. Use minimax:D, as in minimax:4."
        )
        error.row = self._row
        return error

    @staticmethod
    def _next(depth: int) -> int:
        return depth if depth == EXACT else depth - 1

    def _negamax(self, state: Array, depth: int, alpha: int, beta: int) -> int:
        cancel.check()
        game = self.game
        self.work += game.board.cells * _PYTHON_SLOWDOWN
        self._left -= 1
        if self._left < 0:
            raise self.refusal(depth)
        player, result = game.to_move(state), game.result(state)
        if result is not None:
            return WIN * int(result) * (1 - 2 * player)
        if depth == 0:
            return game.heuristic(state)
        if depth == 1 and is_batched(game) and not game.steps_slowly:
            return self._best_leaf(state, player)
        key = min(twin.tobytes() for twin in state[self._symmetries]), depth
        low, high = self._bounds.get(key, (1 - WIN, WIN - 1))
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        if depth == EXACT and state.tobytes() in self._way:
            raise self._endless()
        self._way.add(state.tobytes())
        best = -WIN
        for action in np.flatnonzero(game.legal(state)).tolist():
            child = game.step(state, action)
            floor, ceiling = farther(max(alpha, best)), farther(beta)
            if game.to_move(child) == player:
                score = self._negamax(child, self._next(depth), floor, ceiling)
            else:
                score = -self._negamax(child, self._next(depth), -ceiling, -floor)
            best = max(best, nearer(score))
            if best >= min(beta, high):
                break
        self._way.discard(state.tobytes())
        if len(self._bounds) >= self.MAX_ENTRIES:
            self._bounds.clear()
        self._bounds[key] = (best if best > alpha else low, best if best < beta else high)
        return best

    def _best_leaf(self, state: Array, player: int) -> int:
        """Score all moves in one batch. That is quicker than any cutoff."""
        actions = np.flatnonzero(self.game.survey(state[None]).moves[0])
        children = self.game.step_batch(np.tile(state, (len(actions), 1)), actions)
        survey = self.game.survey(children)
        scores = WIN * np.nan_to_num(survey.result).astype(np.int64)
        if survey.open.any():
            guesses = self.game.heuristic_batch(children[survey.open])
            scores[survey.open] = guesses * survey.sign[survey.open]
        return int(nearer(scores * (1 - 2 * player)).max())


_PYTHON_SLOWDOWN = 100


def farther(score: Score) -> Score:
    """Turn a parent's score into its child's: a decided game is one ply nearer its end."""
    return score + (score > WIN // 2) - (score < -WIN // 2)


def nearer(score: Score) -> Score:
    """Turn a child's score into its parent's."""
    return score - (score > WIN // 2) + (score < -WIN // 2)
