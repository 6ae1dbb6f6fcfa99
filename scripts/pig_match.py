"""Play OpenSpiel's Pig against the optimal policy: pig_match.py PLAYER [GAMES]."""

import sys
from typing import Any

import numpy as np

import azero
from azero.base.arrays import Array, Rng

GOAL = 100
ROLL, STOP = 0, 1


def solve() -> tuple[Array, Array]:
    """Return the mover's chance to win, and whether to roll, by its score, the other's, its turn.

    This is the value iteration of Neller and Presser (2004), from the highest sum of scores down.
    """
    wins, rolls = np.ones((GOAL, GOAL, GOAL + 6)), np.zeros((GOAL, GOAL, GOAL + 6), bool)
    for total in reversed(range(2 * GOAL - 1)):
        own = np.arange(max(0, total - GOAL + 1), min(total, GOAL - 1) + 1)
        other, change = total - own, 1.0
        while change > 1e-9:
            before = wins[own, other, 0].copy()
            for turn in reversed(range(GOAL - own.min())):
                mine, theirs = own[own + turn < GOAL], other[own + turn < GOAL]
                going_on = wins[mine, theirs, turn + 2 : turn + 7].sum(axis=1)
                rolling = (1 - wins[theirs, mine, 0] + going_on) / 6
                stopping = 1 - wins[theirs, mine + turn, 0] if turn else np.zeros(len(mine))
                wins[mine, theirs, turn] = np.maximum(rolling, stopping)
                rolls[mine, theirs, turn] = rolling > stopping
            change = abs(wins[own, other, 0] - before).max()
    return wins, rolls


class Optimal(azero.Agent):
    """Looks its move up."""

    def __init__(self, rolls: Array) -> None:
        self.rolls = rolls

    def act(self, game: Any, states: Array, rng: Rng, history: Array | None = None) -> Array:
        movers, rows = game.survey(states).player, np.arange(len(states))
        seen = game.encode_batch(states, False)[:, : 3 * (GOAL + 1)]
        numbers = seen.reshape(len(states), 3, -1).argmax(axis=2)  # the turn, then both scores
        own, other = numbers[rows, 1 + movers], numbers[rows, 2 - movers]
        return np.where(self.rolls[own, other, numbers[:, 0]], ROLL, STOP)


if __name__ == "__main__":
    wins, rolls = solve()
    print(f"Under optimal play the first player wins {wins[0, 0, 0]:.4f}. Published: 0.5306.")
    games = int(sys.argv[2]) if len(sys.argv) > 2 else 2000
    match = azero.play_match(
        sys.argv[1], Optimal(rolls), game="openspiel:pig", games=games, opening_plies=0, workers=2
    )
    low, high = match.score_interval
    print(f"{sys.argv[1]} scores {match.score:.3f} ({low:.3f}-{high:.3f}) in {games} games.")
