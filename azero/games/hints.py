"""What a game may know beyond its rules. Each hint has a default that suits any game."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array, Rng, join_rows, stream
from azero.base.jit import inner_kernel, kernel
from azero.games.listing import Listing, count_moves
from azero.games.rules import GameRules, Survey, input_is_board


def find_cycle(game: GameRules, most_steps: float, rng: Rng) -> list[int] | None:
    """Return moves from the start whose last one brings a position back, or None if none is found.

    The walk goes depth first, and backs away from each end of the game. So it stays in play far
    longer than a random game does. It tries the actions in one order throughout, since players
    with fixed tastes soon repeat themselves. Given enough steps, it misses no cycle.
    """
    order = rng.permutation(game.actions)

    def visit(state: Array) -> tuple[Array, Iterator[int]]:
        return state, iter(order[game.legal(state)[order]].tolist())

    way = {game.start().tobytes(): visit(game.start())}
    moves: list[int] = []
    cleared = set[bytes]()
    steps = 0
    while way and steps < most_steps:
        state, untried = next(reversed(way.values()))
        action = next(untried, None)
        if action is None:
            cleared.add(way.popitem()[0])
            del moves[-1:]
            continue
        after = game.step(state.copy(), action)
        steps = steps + 1
        key = after.tobytes()
        if key in way:
            return [*moves, action]
        if key not in cleared and game.result(after) is None:
            way[key] = visit(after)
            moves.append(action)
    return None


SMALL_GAME = 6000


class Symmetry(NamedTuple):
    """A relabelling that changes nothing: `state[self.state]` has the policy `p[self.action]`."""

    state: Array
    action: Array


class Count(NamedTuple):
    """Who has what in B positions, for the first player."""

    ownership: Array
    """float32[B, height, width]: 1 for the first player's cells, -1 for the second's, else 0."""
    score: Array
    """float32[B]: the first player's lead, in cells."""


class MoveEnds(NamedTuple):
    """What each action is, as int64[actions]. The cells are those at which `encode` shows it."""

    source: Array
    target: Array
    kind: Array
    """From 0. It tells apart moves between the same cells, such as promotions."""


class Hints(GameRules):
    """Symmetries for training, tactics for search, and rules of thumb for the baselines."""

    has_final_count = False
    """Whether it has a `final_count`. The network then learns to foresee that."""

    exact_tactics = True
    """False if its `tactics` are rules of thumb, which a search in play leaves aside."""

    stored_length: int | None = None
    """If only `step` and `odds` need the rest of a state, samples and the cache keep this much."""
    steps_slowly = False
    """Whether a step costs so much that baselines which look ahead should not play unasked."""

    has_material = False
    """Whether it has `material`. The network then learns from that too."""
    has_endgames = False
    """Whether it has `endgames`. Some games of self-play then start from those."""
    move_kinds = 0
    """If it has `move_ends`: the kinds that those name. The network then scores moves by cells."""
    move_ends: MoveEnds
    """The cell that each action starts on, the one that it ends on, and its kind."""

    has_items = False
    """Whether `encode` gives a set, [items, features], and the first actions each choose an item.
    A row of zeros is an item that is absent. The built-in network then uses attention."""

    def material(self, states: Array) -> Array:
        """Return float32[B]: the first player's lead in pieces, of which the least is worth 1."""
        raise NotImplementedError("write material(), or leave has_material out")

    def endgames(self, count: int, rng: Rng) -> Array:
        """Return random open states with few pieces, in which self-play practises finishing."""
        raise NotImplementedError("write endgames(), or leave has_endgames out")

    @cached_property
    def flat_head(self) -> bool:
        """Whether the built-in network ends in dense layers, which tie it to one board.

        By default, that is where `encode` gives anything but planes of the board.
        """
        return not input_is_board(self)

    @property
    def can_be_counted(self) -> bool:
        """Whether `final_count` is written. `net.final_count` says whether it is learned."""
        return type(self).final_count is not Hints.final_count

    def final_count(self, states: Array) -> Count:
        """Count the boards as they stand, as if their games had ended."""
        raise NotImplementedError("write final_count(), or leave has_final_count out")

    def symmetries(self) -> list[Symmetry]:
        """Return the relabellings that training may apply, the identity included."""
        return [self.symmetry(lambda grid: grid)]

    def symmetry(self, transform: Callable[[Array], Array]) -> Symmetry:
        """Build a Symmetry from a function that turns or flips a [height, width] grid.

        It moves the state's cells and each plane of actions, and leaves the rest in place.
        """
        cells = self.board.cells
        order = transform(np.arange(cells).reshape(self.board.height, self.board.width)).ravel()
        state = np.arange(len(self.start()))
        action = np.arange(self.actions)
        state[:cells] = order[: len(state)]
        for plane in range(self.action_planes):
            action[plane * cells : (plane + 1) * cells] = plane * cells + order
        return Symmetry(state, action)

    @cached_property
    def solvable(self) -> bool:
        """Whether exact search is so quick that the gate and the arena may use it unasked.

        By default, that is a duel of at most SMALL_GAME states, none of which can come back.
        """
        if not self.is_duel or self.steps_slowly:
            return False
        waiting = [self.start()]
        seen = set[bytes]()
        while waiting and len(seen) <= SMALL_GAME:
            state = waiting.pop()
            if state.tobytes() not in seen and self.result(state) is None:
                waiting += [self.step(state, a) for a in np.flatnonzero(self.legal(state)).tolist()]
            seen.add(state.tobytes())
        return not waiting and find_cycle(self, math.inf, stream(0)) is None

    def tactics(self, states: Array) -> Survey:
        """Like `survey`, but moves may be narrowed to forced ones and sure results told early.

        The moves left must include a best one. Where a result is told, all of them achieve it.
        """
        return self.survey(states)

    def play_only_moves(self, states: Array) -> Survey:
        """Play on, in place, wherever the `tactics` leave one move. Return those of the end."""
        survey = self.tactics(states)
        whole = states, *survey
        rows, waiting, only = only_moves(np.arange(len(states)), whole, whole)
        for _ in range(self.drawn_after):
            if not len(rows):
                break
            after = self.step_batch(waiting, only)
            rows, waiting, only = only_moves(rows, (after, *self.tactics(after)), whole)
        return survey

    def listed_tactics(self, states: Array) -> Listing:
        """Return the `tactics`, with the moves as lists."""
        return self.listing(states) if self._only_lists else self.tactics(states).listed()

    def play_only_listed_moves(self, states: Array) -> Listing:
        """Do as `play_only_moves`, and give the moves as lists."""
        if not self._only_lists:
            return self.play_only_moves(states).listed()
        listing = self.listing(states)
        for _ in range(self.drawn_after):
            rows = np.flatnonzero(listing.open & (listing.counts == 1))
            if not len(rows):
                break
            states[rows] = self.step_batch(states[rows], listing.actions[rows, 0].astype(np.int64))
            after = self.listing(states[rows])
            actions = join_rows([listing.actions, after.actions], -1)
            actions[rows] = actions[len(states) :]
            listing.player[rows], listing.result[rows] = after.player, after.result
            listing = listing._replace(actions=actions[: len(states)])
        return listing

    @property
    def has_tactics(self) -> bool:
        kind = type(self)
        return (kind.tactics, kind.play_only_moves) != (Hints.tactics, Hints.play_only_moves)

    @property
    def _only_lists(self) -> bool:
        """Whether it lists its own moves, and has no tactics that would need a mask."""
        return type(self).listing is not GameRules.listing and not self.has_tactics

    def rule_moves(self, states: Array) -> Array:
        """Return bool[B, actions]: what `rules` picks from. Win now, else hand over no win."""
        if self.has_returns or self.steps_slowly:
            return self._greedy_moves(states)
        legal = self.survey(states).moves
        ranks = np.full(legal.shape, -2, np.int8)
        for row, action in np.argwhere(legal).tolist():
            ranks[row, action] = self._outlook(states[row], action)
        return ranks == ranks.max(axis=1, keepdims=True)

    def _greedy_moves(self, states: Array) -> Array:
        """Return the moves that give the mover the most at once."""
        movers, legal, _ = self.survey(states)
        rows, actions = np.nonzero(legal)
        returns = self.returns_batch(self.step_batch(states[rows], actions))
        gains = np.full(legal.shape, -np.inf)
        gains[rows, actions] = returns[np.arange(len(rows)), movers[rows]]
        return gains == gains.max(axis=1, keepdims=True)

    def _outlook(self, state: Array, action: int) -> int:
        """Return 1 if a move wins, -1 if it loses or lets the opponent win at once, else 0."""
        mover = self.to_move(state)
        child = self.step(state, action)
        sign = 1 - 2 * mover
        result = self.result(child)
        if result is not None:
            return result * sign
        replies = np.flatnonzero(self.legal(child)).tolist() if self.to_move(child) != mover else []
        loses = any(self.result(self.step(child, reply)) == -sign for reply in replies)
        return -1 if loses else 0

    def heuristic(self, state: Array) -> int:
        """Score an unfinished state for its mover, within a million, where `minimax:D` stops."""
        return 0

    def heuristic_batch(self, states: Array) -> Array:
        """Return the `heuristic` of each state."""
        if type(self).heuristic is Hints.heuristic:
            return np.zeros(len(states), np.int64)
        return np.array([self.heuristic(state) for state in states], np.int64)


def grid_symmetries(game: Hints) -> list[Symmetry]:
    """Return all turns and flips of the board: eight of a square, four of a rectangle."""
    square = game.board.width == game.board.height
    return [game.symmetry(transform) for transform in grid_transforms(square)]


def grid_transforms(square: bool) -> list[Callable[[Array], Array]]:
    transforms: list[Callable[[Array], Array]] = [np.asarray, np.fliplr, np.flipud, np.flip]
    if square:
        transforms += [np.transpose, np.rot90, lambda g: np.rot90(g, 3), lambda g: np.flip(g).T]
    return transforms


@kernel
def only_moves(
    rows: Array, new: tuple[Array, ...], whole: tuple[Array, ...]
) -> tuple[Array, Array, Array]:
    """Put `new` into `rows`. Return the open ones with one move, their states, and those moves."""
    _put_rows(rows, new, whole)
    states, _, moves, results = new
    forced, actions = np.empty(len(rows), np.int64), np.zeros(len(rows), np.int64)
    waiting = np.empty(states.shape, states.dtype)
    count = 0
    for index in range(len(rows)):
        if np.isnan(results[index]) and count_moves(moves, index) == 1:
            forced[count] = rows[index]
            for action in range(moves.shape[1]):
                actions[count] += action * moves[index, action]
            for i in range(states.shape[1]):
                waiting[count, i] = states[index, i]
            count += 1
    return forced[:count], waiting[:count], actions[:count]


@inner_kernel
def _put_rows(rows: Array, new: tuple[Array, ...], old: tuple[Array, ...]) -> None:
    """Both tuples hold states and the fields of their Survey. `new` replaces `rows` of `old`."""
    states, players, moves, results = old
    new_states, new_players, new_moves, new_results = new
    for index in range(len(rows)):
        row = rows[index]
        players[row], results[row] = new_players[index], new_results[index]
        for i in range(states.shape[1]):
            states[row, i] = new_states[index, i]
        for i in range(moves.shape[1]):
            moves[row, i] = new_moves[index, i]
