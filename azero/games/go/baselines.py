"""What the baselines know about Go: rules of thumb for `rules`, and a heuristic for minimax."""

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.games.compiled_minimax import Workspace, alpha_beta
from azero.games.go import chains, kernels
from azero.games.go.bitboards import Grid
from azero.games.go.chains import BLACK, EMPTY, OFF, other
from azero.games.go.kernels import PLAYER

_NEVER, _PASS, _QUIET, _RESCUE, _CAPTURE = range(5)
_SACRIFICE = 3
"""Up to so many stones may be given away, which kills small eyes. More would wreck a seki."""


@kernel
def ranks(states: Array, moves: Array, around: Array) -> Array:
    """Rank the `moves` on offer. A capture beats a rescue from atari, a quiet move, and a pass."""
    points = len(around)
    ranked = np.full((len(states), points + 1), _NEVER, np.int8)
    for b in range(len(states)):
        stones = states[b, :points]
        colour = BLACK + states[b, kernels.PLAYER]
        liberties = chains.liberty_counts(stones, around)
        for point in range(points):
            if moves[b, point]:
                ranked[b, point] = _rank(stones, liberties, point, colour, around)
        ranked[b, points] = _PASS
    return ranked


@kernel
def _rank(stones: Array, liberties: Array, point: int, colour: int, around: Array) -> int:
    rank, room = _QUIET, 0
    for near in around[point, :4]:
        if near == OFF:
            continue
        if stones[near] == EMPTY:
            room += 1
        elif liberties[near] == 1:
            rank = max(rank, _CAPTURE if stones[near] == other(colour) else _RESCUE)
    if rank == _CAPTURE or room > 1:
        return rank
    after = stones.copy()
    walk = chains.new_walk(len(stones))
    chains.place(after, point, colour, around, walk)
    members, border = chains.trace(after, point, around, walk)
    if chains.on_border(EMPTY, after, walk, border) > 1:
        return rank
    return _QUIET if members <= _SACRIFICE else _NEVER


@kernel
def heuristic(states: Array, around: Array) -> Array:
    """Count the half points that the mover leads by, as the board stands."""
    scores = np.empty(len(states), np.int64)
    for b in range(len(states)):
        lead = kernels.lead(states[b], chains.area(states[b, : len(around)], around))
        scores[b] = 2 * lead * (1 - 2 * states[b, PLAYER])
    return scores


_Tables = tuple[Array, Grid]


@kernel
def _step(states: Array, actions: Array, tables: _Tables) -> Array:
    return kernels.step(states, actions, tables[0])


@kernel
def _status(state: Array, tables: _Tables) -> tuple[int, float]:
    around = tables[0]
    if not kernels.is_over(state, len(around)):
        return state[PLAYER], np.nan
    return state[PLAYER], np.sign(kernels.lead(state, chains.area(state[: len(around)], around)))


@kernel
def _survey(states: Array, tables: _Tables) -> tuple[Array, Array, Array]:
    return kernels.survey(states, tables[0], tables[1], False)


@kernel
def _heuristic(states: Array, tables: _Tables) -> Array:
    return heuristic(states, tables[0])


@kernel
def search(workspace: Workspace, depth: int, alpha: int, beta: int, tables: _Tables) -> int:
    """Do `alpha_beta` by these rules."""
    return alpha_beta(workspace, depth, alpha, beta, tables, _step, _status, _survey, _heuristic)
