"""What a search concludes, and the play that it expects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array, Rng, join_rows, spread
from azero.base.parts import require, require_array
from azero.games.abilities import Environment
from azero.games.game import Game
from azero.games.positions import pick
from azero.search.moves import normalised_rows
from azero.search.node import Grown, Node, Roots
from azero.search.proofs import LOSS
from azero.search.rules.rule import Rule
from azero.search.settings import SearchRules


@dataclass(frozen=True)
class SearchResult:
    """The conclusions about B positions, which have at most W moves each."""

    actions: Array
    """int64[B]: the move to play."""
    values: Array
    """float32[B]: the value for the player to move."""
    policy_actions: Array
    """int32[B, W]: the moves that are worth a thought, padded with -1."""
    policy: Array
    """float32[B, W]: their improved policy, which is the training target."""
    priors: Array
    """float32[B, W]: the network's own policy for them, without noise."""
    roots: Sequence[Node]
    """Each position's tree. A batch that had to be searched in parts keeps none."""

    @classmethod
    def join(cls, parts: Sequence["SearchResult"]) -> "SearchResult":
        return cls(
            actions=np.concatenate([part.actions for part in parts]),
            values=np.concatenate([part.values for part in parts]),
            policy_actions=join_rows([part.policy_actions for part in parts], -1),
            policy=join_rows([part.policy for part in parts]),
            priors=join_rows([part.priors for part in parts]),
            roots=(),
        )

    def dense_policy(self, actions: int) -> Array:
        """Return the policy as [B, actions]."""
        return spread(self.policy_actions, self.policy, actions)


def conclude(rule: Rule, grown: Grown, priors: Array, rng: Rng | None) -> SearchResult:
    """Ask the rule, and overrule it where a proof knows better. `priors` go by root edge."""
    forest = grown.forest
    nodes = forest.nodes[forest.roots]
    rows = np.arange(len(forest.roots))
    moves = grown.moves(forest.roots, forest.solver).view(np.recarray)
    seen = moves
    if forest.normalised:
        seen = normalised_rows(np.asarray(moves), forest.least_spread).view(np.recarray)
    roots = Roots(grown)
    offered = moves.action >= 0
    priors = np.where(offered, priors[moves.edge], 0)

    weights = require_array(rule.policy(seen), moves.shape, rule, "policy") * offered
    # A root without visits has nothing to conclude from: its result was known, or time ran out.
    weights = np.where(moves.visits.any(axis=1, keepdims=True), weights, priors)
    require((weights >= 0).all(), rule, "policy", "return weights of at least 0")
    require(weights.any(axis=1).all(), rule, "policy", "give some move of each root weight")
    policy = weights / weights.sum(axis=1, keepdims=True)

    proofs = np.where(nodes["proven"], forest.values[forest.roots, nodes["mover"]], np.nan)
    values = require_array(rule.value(moves, policy, roots), rows.shape, rule, "value")
    values = np.where(nodes["proven"], proofs, values)

    columns = require_array(rule.move(seen), rows.shape, rule, "move")
    within = columns.dtype.kind in "iu" and ((columns >= 0) & (columns < offered.sum(axis=1))).all()
    require(within, rule, "move", "return the column of one of each root's moves")
    # When all is lost, the move that took longest to refute resists best.
    columns = np.where(proofs == LOSS, Rule.move(rule, moves), columns)
    columns = np.where(nodes["settled"], 0 if rng is None else pick(priors, rng), columns)

    return SearchResult(
        actions=moves.action[rows, columns].astype(np.int64),
        values=(values * grown.value_scale).astype(np.float32),
        policy_actions=np.ascontiguousarray(moves.action),
        policy=policy.astype(np.float32),
        priors=priors,
        roots=roots,
    )


def best_line(game: Game, rules: SearchRules, state: Array, root: Node, action: int) -> list[int]:
    """Follow proven wins, else the most visits, and spell out only moves. Stop at any dice."""
    line = [action]
    if isinstance(game, Environment):  # a step would show what is really to come
        return line
    state = state[None]
    node = root.child(action)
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
