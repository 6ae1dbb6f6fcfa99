"""Find play that goes round in a circle."""

from collections.abc import Iterator
from typing import NamedTuple

from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.rules import GameRules


class _Visit(NamedTuple):
    state: Array
    untried: Iterator[int]


def find_cycle(game: GameRules, most_steps: float, rng: Rng) -> list[int] | None:
    """Return moves from the start whose last one brings a position back, or None if none is found.

    The walk goes depth first, and backs away from each end of the game. So it stays in play far
    longer than a random game does. It tries the actions in one order throughout, since players
    with fixed tastes soon repeat themselves. Given enough steps, it misses no cycle.
    """
    order = rng.permutation(game.actions)

    def visit(state: Array) -> _Visit:
        return _Visit(state, iter(order[game.legal(state)[order]].tolist()))

    way = {game.start().tobytes(): visit(game.start())}
    moves: list[int] = []
    cleared, steps = set[bytes](), 0
    while way and steps < most_steps:
        state, untried = next(reversed(way.values()))
        action = next(untried, None)
        if action is None:
            cleared.add(way.popitem()[0])
            del moves[-1:]
            continue
        after, steps = game.step(state.copy(), action), steps + 1
        key = after.tobytes()
        if key in way:
            return [*moves, action]
        if key not in cleared and game.result(after) is None:
            way[key] = visit(after)
            moves.append(action)
    return None
