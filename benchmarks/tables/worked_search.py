"""The worked search of docs/how-it-works.md.

The visits, values and policies are those of azero's own search. The scores are the page's formulas,
applied to them.
"""

from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.games.catalog import GameConfig, make_games
from azero.games.notation import Notation
from azero.search.game_model import GameModel
from azero.search.node import Node
from azero.search.result import SearchResult
from azero.search.search import Search
from azero.search.settings import SearchConfig
from benchmarks.markdown import table

POSITION = "b2 a1 b3 b1 c1 a3"
SIMULATIONS = {"puct": 8, "gumbel": 12}
NOTATION = Notation(make_games(GameConfig(), ["3x3"])[0])
PLAIN = SearchConfig(solver=False, forced_moves=False, c_scale=0.06)
_LIKING = np.array([2, 1, 2, 1, 4, 1, 2, 1, 2], np.float32)


def beginner(states: Array) -> tuple[Array, Array]:
    """Stand in for a network. It likes a corner twice as much as an edge, and sees no danger."""
    return np.tile(np.log(_LIKING), (len(states), 1)), np.zeros(len(states), np.float32)


def search(rule: str, simulations: int | None = None) -> SearchResult:
    """Search the position without aids or noise."""
    config = PLAIN.changed(name=rule, simulations=SIMULATIONS[rule])
    model = GameModel(NOTATION.game, beginner, config)
    return Search(model, config).run(NOTATION.read(POSITION).states, simulations)


def puct_scores(node: Node) -> Array:
    """Return Q + U for each move."""
    moves = node.moves
    doubt = PLAIN.fpu_reduction * np.sqrt(moves.prior[moves.visits > 0].sum())
    exploration = PLAIN.c_puct * moves.prior * np.sqrt(node.visits) / (1 + moves.visits)
    return moves.value - doubt * (moves.visits == 0) + exploration


def gumbel_boosts(moves: Any) -> Array:
    """Return what each move's value adds to its logit."""
    return (PLAIN.c_visit + moves.visits.max()) * PLAIN.c_scale * moves.value


def last_path(before: Node | None, after: Node) -> tuple[list[str], Node]:
    """Return the moves of the one simulation that lies between two trees, and its leaf."""
    for action in after.moves.action:
        old, new = before and before.child(action), after.child(action)
        if new and new.visits > (old.visits if old else 0):
            moves, leaf = last_path(old, new)
            return [NOTATION.names[action], *moves], leaf
    return [], after


def puct_table() -> str:
    """Lay out each simulation: the scores at the root, the path, and what its leaf was worth."""
    roots = [search("puct", count).roots[0] for count in range(SIMULATIONS["puct"] + 1)]
    names, rows = [NOTATION.names[action] for action in roots[0].moves.action], []
    for number in range(1, len(roots)):
        path, leaf = last_path(roots[number - 1], roots[number])
        scores = zip(names, puct_scores(roots[number - 1]), strict=True)
        cells = [f"**{s:z.2f}**" if name == path[0] else f"{s:z.2f}" for name, s in scores]
        worth = round(float(leaf.estimates[0]))
        judge = {1: "X has won", 0: "a draw", -1: "O has won"}[worth] if leaf.proven else "a guess"
        rows.append([str(number), *cells, " ".join(path), f"{worth}, {judge}"])
    return table(["simulation", *names, "path", "the leaf's value for X"], rows)


def result_table(rule: str) -> str:
    """Lay out what the search concludes about each move."""
    found = search(rule)
    moves = found.roots[0].moves
    columns = {"prior P": moves.prior, "visits N": moves.visits, "value Q": moves.value}
    if rule == "gumbel":
        columns["boost"] = gumbel_boosts(moves)
    columns["policy π"] = found.policy[0]
    rows = [
        [NOTATION.names[action], *(_number(column[index]) for column in columns.values())]
        for index, action in enumerate(moves.action)
    ]
    return table(["move", *columns], rows)


def _number(value: Any) -> str:
    return str(value) if isinstance(value, np.integer) else f"{value:z.2f}"


def tables() -> dict[str, str]:
    return {"steps": puct_table(), "puct": result_table("puct"), "gumbel": result_table("gumbel")}
