"""The selection rules: which leaf a simulation visits, and what a finished search concludes.

Gumbel search follows Danihelka et al. (2022), "Policy improvement by planning with Gumbel".
The rules share one file because kernels call only kernels of their own file.
"""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array
from azero.base.jit import kernel
from azero.search.tree import Forest

GUMBEL, PUCT, UCT = range(3)
_CLOSED = -1
"""In place of a visit count: the move is not on offer, or is proven worse than another."""


class Rule(NamedTuple):
    """The numbers of a SearchConfig that the kernels need."""

    kind: int
    solver: bool
    candidates: int
    c_visit: float
    c_scale: float
    c_puct: float
    fpu_reduction: float


@kernel
def select(f: Forest, rule: Rule, leaves: int) -> tuple[Array, Array]:
    """Add up to `leaves` nodes to each unfinished tree. Return them, and the moves to them."""
    trees, actions = f.root_logit.shape
    capacity = len(f.parent) // trees
    nodes, moves = np.empty(trees * leaves, np.int64), np.empty(trees * leaves, np.int64)
    n, q, weight = np.empty(actions, np.int32), np.empty(actions), np.empty(actions)
    count = 0
    for tree in range(trees):
        root = tree * capacity
        while np.isnan(f.proven[root]) and f.pending[root] < leaves:
            if f.visits[root] + f.pending[root] > f.budget[tree]:
                break
            node, parent, action = root, root, 0
            while f.visits[node] and np.isnan(f.proven[node]):
                _gather(f, node, rule, n, q)
                if rule.kind != GUMBEL:
                    action = _upper_bound_move(f, node, rule, n, q)
                elif node == root:
                    action = _halving_move(f, tree, root, rule, n, q, weight)
                else:
                    action = _gumbel_move(f, node, rule, n, q, weight)
                parent, node = node, f.child[node, action]
                if node == 0:
                    node = f.child[parent, action] = root + f.size[tree]
                    f.parent[node] = parent
                    f.size[tree] += 1
            if f.pending[node]:
                break  # this leaf already waits for the network
            if f.visits[node] == 0:
                nodes[count], moves[count] = node, action
                count += 1
            sure = f.proven[node]  # a sure leaf is counted at once, with no network call
            while node >= 0:
                if np.isnan(sure):
                    f.pending[node] += 1
                else:
                    f.visits[node] += 1
                    f.total[node] += sure
                node = f.parent[node]
    return nodes[:count], moves[:count]


@kernel
def _gather(f: Forest, node: int, rule: Rule, n: Array, q: Array) -> None:
    """Fill `n` and `q` with each move's visits and its value for the mover.

    A pending visit counts as a loss. An untried move gets the mixed value of the Gumbel paper.
    """
    sign = f.sign[node]
    verdict = sign * f.proven[node]
    visits, mass, weighted = 0, 0.0, 0.0
    for action in range(len(n)):
        child = f.child[node, action]
        n[action] = 0 if f.prior[node, action] > 0 and verdict != 1 else _CLOSED
        if child:
            sure = sign * f.proven[child]
            n[action] = f.visits[child] + f.pending[child]
            mean = (sign * f.total[child] - f.pending[child]) / n[action]
            q[action] = mean if np.isnan(sure) else sure
            if rule.solver and (sure != 1 if verdict == 1 else sure == -1 and verdict != -1):
                n[action] = _CLOSED
            else:
                visits += n[action]
                mass += f.prior[node, action]
                weighted += f.prior[node, action] * q[action]
    mixed = sign * f.estimate[node]
    if visits:
        mixed = (mixed + visits * weighted / mass) / (1 + visits)
    for action in range(len(n)):
        if n[action] == 0:
            q[action] = mixed


@kernel
def _upper_bound_move(f: Forest, node: int, rule: Rule, n: Array, q: Array) -> int:
    """Return the move with the highest upper bound, under PUCT or UCT."""
    visits = f.visits[node] + f.pending[node]
    reach = rule.c_puct * np.sqrt(visits) if rule.kind == PUCT else 2 * np.sqrt(np.log(visits))
    tried = 0.0
    for action in range(len(n)):
        tried += f.prior[node, action] * (n[action] > 0)
    doubt = rule.fpu_reduction * np.sqrt(tried)
    best, best_bound = 0, -np.inf
    for action in range(len(n)):
        if n[action] == _CLOSED:
            continue
        if rule.kind == PUCT:
            bound = q[action] + reach * f.prior[node, action] / (1 + n[action])
            bound -= doubt * (n[action] == 0)
        elif n[action]:  # UCT's prior only breaks ties
            bound = q[action] + reach / np.sqrt(n[action]) + 1e-6 * f.prior[node, action]
        else:
            bound = 1e3 + f.prior[node, action]
        if bound > best_bound:
            best, best_bound = action, bound
    return best


@kernel
def _improve(f: Forest, node: int, rule: Rule, n: Array, q: Array, weight: Array) -> int:
    """Fill `weight` with softmax(logits + scaled values), Gumbel's improved policy.

    Return the sum of the visits.
    """
    most, visits, top, untried = 0, 0, -1.0, -1.0
    for action in range(len(n)):
        if n[action] != _CLOSED:
            most, visits, top = max(most, n[action]), visits + n[action], max(top, q[action])
            untried = untried if n[action] else q[action]
    scale = (rule.c_visit + most) * rule.c_scale
    shared, mass = np.exp(scale * (untried - top)), 0.0
    for action in range(len(n)):
        boost = np.exp(scale * (q[action] - top)) if n[action] > 0 else shared * (n[action] == 0)
        weight[action] = f.prior[node, action] * boost
        mass += weight[action]
    for action in range(len(n)):
        weight[action] /= mass
    return visits


@kernel
def _gumbel_move(f: Forest, node: int, rule: Rule, n: Array, q: Array, weight: Array) -> int:
    """Below the root: return the move whose share of visits most lags the improved policy."""
    share = 1 / (1 + _improve(f, node, rule, n, q, weight))
    best, best_lag = 0, -np.inf
    for action in range(len(n)):
        lag = weight[action] - n[action] * share
        if n[action] != _CLOSED and lag > best_lag:
            best, best_lag = action, lag
    return best


@kernel
def _root_scores(f: Forest, tree: int, rule: Rule, n: Array, q: Array, score: Array) -> None:
    """Fill `score` with noise + logit + scaled value. Closed moves leave the contest."""
    scale = (rule.c_visit + n.max()) * rule.c_scale
    for action in range(len(n)):
        if n[action] == _CLOSED:
            f.contender[tree, action], score[action] = False, -np.inf
        else:
            score[action] = f.root_logit[tree, action] + scale * q[action]


@kernel
def _halving_move(
    f: Forest, tree: int, root: int, rule: Rule, n: Array, q: Array, score: Array
) -> int:
    """At the root: return the next move of sequential halving.

    A contender that is proven lost gives its place to the best move outside the contest.
    """
    _root_scores(f, tree, rule, n, q, score)
    offered = open_moves = contenders = 0
    for action in range(len(n)):
        offered += f.prior[root, action] > 0
        open_moves += n[action] != _CLOSED
        contenders += f.contender[tree, action]
    spent = f.visits[root] + f.pending[root] - 1
    width = min(open_moves, halving_width(min(rule.candidates, offered), f.budget[tree], spent))
    while contenders != width:
        joining = contenders < width
        way, mover = 1 if joining else -1, -1
        for action in range(len(n)):
            eligible = n[action] != _CLOSED and f.contender[tree, action] != joining
            if eligible and (mover < 0 or way * score[action] > way * score[mover]):
                mover = action
        f.contender[tree, mover] = joining
        contenders += way
    best = -1
    for action in range(len(n)):
        if f.contender[tree, action] and (
            best < 0 or (n[action], -score[action]) < (n[best], -score[best])
        ):
            best = action
    return best


@kernel
def halving_width(width: int, budget: int, spent: int) -> int:
    """Return how many of `width` contenders are left after `spent` of `budget` simulations."""
    phases = max(1, int(np.ceil(np.log2(width))))
    while width > 2:
        spent -= width * max(1, budget // (phases * width))
        if spent < 0:
            break
        width = max(2, width // 2)
    return width


@kernel
def conclude(f: Forest, rule: Rule) -> tuple[Array, Array, Array]:
    """Return each root's move, policy target, and value for its mover."""
    trees, actions = f.root_logit.shape
    moves, values = np.zeros(trees, np.int64), np.empty(trees, np.float32)
    policies = np.zeros((trees, actions), np.float32)
    n, q, weight = np.empty(actions, np.int32), np.empty(actions), np.empty(actions)
    for tree in range(trees):
        root = tree * (len(f.parent) // trees)
        verdict = f.sign[root] * f.proven[root]
        _gather(f, root, rule, n, q)
        if f.size[tree] == 1:  # the game's tactics settled it: all moves on offer are equal
            for action in range(actions):
                weight[action] = f.prior[root, action]
        elif rule.kind == GUMBEL or n.max() == 0:
            _improve(f, root, rule, n, q, weight)
        else:
            for action in range(actions):
                weight[action] = max(n[action], 0)
        mass, value = weight.sum(), 0.0
        for action in range(actions):
            policies[tree, action] = weight[action] / mass
            if weight[action] > 0:
                value += policies[tree, action] * q[action]
        values[tree] = value if np.isnan(verdict) else verdict
        # When all is lost, the move that took longest to refute resists best.
        halving = rule.kind == GUMBEL and verdict != -1
        if halving:
            _root_scores(f, tree, rule, n, q, weight)
        best_rank = (-2, -np.inf)
        for action in range(actions):
            if f.size[tree] == 1:
                rank = (int(f.prior[root, action] > 0), float(f.root_logit[tree, action]))
            elif n[action] == _CLOSED:
                continue
            elif halving:
                rank = (int(f.contender[tree, action] and n[action] > 0), weight[action])
            else:
                rank = (int(n[action]), q[action] + 1e-3 * f.prior[root, action])
            if rank > best_rank:
                moves[tree], best_rank = action, rank
    return moves, policies, values
