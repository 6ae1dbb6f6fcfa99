"""Search as regularised policy optimisation (Grill et al., 2020).

AlphaZero's visit counts approximate the policy that maximises  q . p - weight * KL(prior, p).
This rule solves for that policy exactly, and uses it to search, to act and to learn.
"""

import numpy as np

import azero


@azero.kernel
def regularised(priors, values, visits, c):
    """Return weight * prior / (alpha - value). Bisection finds the alpha that makes it sum to 1."""
    weight = c * np.sqrt(max(visits, 1)) / (len(priors) + visits)
    low, high = np.max(values + weight * priors), np.max(values) + weight
    for _ in range(16):
        alpha, total = (low + high) / 2, 0.0
        for move in range(len(priors)):
            total += weight * priors[move] / (alpha - values[move])
        if total > 1:
            low = alpha
        else:
            high = alpha
    policy = priors / (high - values)
    return policy / policy.sum()


@azero.kernel
def most_lagging(node, moves, constants):
    """In the tree: take the move whose share of the visits most lags the regularised policy."""
    visits = moves.visits.sum()
    policy = regularised(moves.prior, moves.value, visits, constants[0])
    return np.argmax(policy - moves.visits / (1 + visits))


class RegularisedPolicy(azero.Puct):
    """It keeps PUCT's Dirichlet noise at the root."""

    select_kernel = most_lagging

    def __init__(self, config, c=1.0):
        super().__init__(config)
        self.constants = (float(c),)

    def policy(self, moves):
        policy = np.zeros(moves.shape)
        for row, own in enumerate(moves):
            own = own[own.prior > 0]  # the rest is padding
            solved = regularised(own.prior, own.value, own.visits.sum(), *self.constants)
            policy[row, : len(own)] = solved
        return policy

    def move(self, moves):
        return self.policy(moves).argmax(axis=1)
