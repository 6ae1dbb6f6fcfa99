"""Back values up as a power mean (Dam et al., 2020, "Generalized mean estimation in MCTS").

The plain mean of all visits underrates a position, as it includes moves that were only explored.
A power above 1 leans towards the best move, and an infinite one would be minimax.
"""

import azero


@azero.kernel
def power_mean(node, moves, constants):
    """Values are moved to the range from 0 to 1 first. The node's own evaluation counts once."""
    power = constants[0]
    total = ((1 + node.value) / 2) ** power
    for move in moves:
        total += move.visits * max(0.0, (1 + move.value) / 2) ** power
    return 2 * (total / node.visits) ** (1 / power) - 1


class PowerMean(azero.Puct):
    backup_kernel = power_mean

    def __init__(self, config, power=2.2):
        super().__init__(config)
        self.backup_constants = (float(power),)
