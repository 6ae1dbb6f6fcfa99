"""The play that a search expects."""

import numpy as np

from azero.base.arrays import Array
from azero.games.game import Game
from azero.search.config import SearchRules
from azero.search.node import Node


def best_line(game: Game, rules: SearchRules, state: Array, root: Node, action: int) -> list[int]:
    """Follow proven wins, else the most visits, and spell out only moves. Stop at any dice."""
    line, state, node = [action], state[None], root.child(action)
    forced = rules.forces_moves_in(game)
    while True:
        state = game.step_batch(state, np.array(line[-1:]))
        survey = game.tactics(state) if forced else game.survey(state)
        offered = np.flatnonzero(survey.moves[0]).tolist()
        if not offered or survey.result[0] == 0 or game.by_chance(state)[0]:
            return line
        if not survey.open[0] or (forced and len(offered) == 1):
            line.append(offered[0])
            continue
        ranks = _ranks(node, offered) if node else {}
        if node is None or not ranks:
            return line
        line.append(max(ranks, key=ranks.__getitem__))
        node = node.child(line[-1])


def _ranks(node: Node, actions: list[int]) -> dict[int, tuple[float, int]]:
    """Rank the tried moves by their proven result, and then by their visits."""
    ranks = {}
    for action in actions:
        if child := node.child(action):
            result = float(child.values[node.mover]) if child.proven else 0.0
            ranks[action] = result, child.visits
    return ranks
