"""A search's tree as a line of Leela Zero's `lz-analyze`, which Sabaki and Lizzie read."""

import time
from collections.abc import Iterator

import numpy as np

from azero.agents.network import NetworkAgent
from azero.base.arrays import Array
from azero.frontends.gtp.position import spell
from azero.games.notation import Notation
from azero.search.node import Node

MOST_MOVES, _WHOLE = 20, 10_000
_TICK = 0.02


def reports(
    agent: NetworkAgent, notation: Notation, state: Array, seconds: float, listed: range
) -> Iterator[str]:
    """Search a state, and yield its most visited moves every so many `seconds`.

    `listed` runs from the fewest moves of a report to the most.

    Between reports it yields empty lines, so that the caller can stop it at once.
    """
    game, due = notation.game, time.monotonic() + seconds
    for root in agent.deepen(game, state, _TICK):
        if time.monotonic() >= due:
            yield _report(agent, notation, state, root, listed)
            due = time.monotonic() + seconds
        yield ""
    yield _report(agent, notation, state, root, listed)


def _report(
    agent: NetworkAgent, notation: Notation, state: Array, root: Node, listed: range
) -> str:
    game = notation.game
    moves = root.moves
    count = max(listed.start, min(listed.stop, np.count_nonzero(moves.visits)))
    ranked = moves[np.lexsort((-moves.prior, -moves.visits))[:count]]
    parts = []
    for order, move in enumerate(ranked):
        line = spell(notation, agent.line_after(game, state, root, int(move.action)))
        chance = round(_WHOLE * (1 + move.value) / 2)
        parts.append(
            f"info move {line.split()[0]} visits {move.visits} winrate {chance} "
            f"prior {round(_WHOLE * move.prior)} order {order} pv {line}"
        )
    return " ".join(parts)
