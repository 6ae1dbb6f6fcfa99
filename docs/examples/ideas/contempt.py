"""Contempt, as chess engines have it: whoever is to move at the root counts a draw as a small loss.

The value alone cannot tell a sure draw from an open fight. So each node carries the chance of a
draw from the network's win/draw/loss head, and search averages it as it does the value.
"""

import numpy as np

import azero

puct = azero.Puct.select_kernel


@azero.kernel
def select(node, moves, constants):
    usual, contempt = constants
    dislike = contempt if node.mover == node.root_mover else -contempt
    for move in moves:  # they are a copy, so the tree keeps the true values
        move.value -= dislike * move.draw
    return puct(node, moves, usual)


class Contempt(azero.Puct):
    network_outputs = ("wdl",)
    node_statistics = ("draw",)
    select_kernel = select

    def __init__(self, config, contempt=0.3):
        super().__init__(config)
        self.constants = (self.constants, float(contempt))

    def assess(self, leaves):
        odds = np.exp(leaves.outputs["wdl"] - leaves.outputs["wdl"].max(axis=1, keepdims=True))
        foreseen = odds[:, 1] / odds.sum(axis=1)
        return {"draw": np.where(leaves.exact, leaves.values[:, 0] == 0, foreseen)}
