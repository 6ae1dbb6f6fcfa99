"""A0GB (Willemsen, Baier and Kaisers, 2021): a value target from the tree.

A game's outcome includes every exploring move that was played. This target follows the most visited
moves down the search tree instead, and takes the value where that line ends.
"""

import numpy as np

import azero


def greedy_value(root):
    """Return the value, for the root's mover, at the end of the most visited line."""
    node = root
    while node.visits > 1 and not node.proven:
        moves = node.moves
        node = node.child(moves.action[moves.visits.argmax()])
    return node.estimates[root.mover]


class RecordGreedyValue(azero.SelfPlay):
    def record(self, turn, found):
        return {"greedy_value": np.array([greedy_value(root) for root in found.roots])}


class GreedyTargets(azero.Targets):
    def __call__(self, trajectory):
        return {"value": trajectory["greedy_value"]}
