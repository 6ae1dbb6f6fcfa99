"""The Rule contract: how a search spends its simulations, and what it concludes."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from azero.base.arrays import Array, Rng
from azero.base.parts import WorkerPart, require
from azero.base.settings import Settings
from azero.search.node import Node
from azero.search.simulation import NoSuchMoveError, Visit, descend
from azero.search.tree import MOVE, Forest


class Rule(WorkerPart):
    """Prepares the root, selects a move at each node, and concludes.

    `moves` is a record array with the fields of `tree.MOVE`. It never holds a move that a proof
    has ruled out. The conclusion gets the moves of B roots as [B, W], padded with a prior of 0.
    """

    select_kernel: ClassVar[Any]
    """A compiled `select`, which gets `constants` in place of `self`. Define one of the two."""
    constants: tuple[Any, ...] = ()
    draws_moves = False
    """Whether the noise of `prepare` varies the move enough. If not, self-play samples it."""
    settings_type: ClassVar[type[Settings]] = Settings
    """For a rule of the catalogue: its keys of `search`."""
    selfplay_settings_type: ClassVar[type[Settings]] = Settings
    """Those that it reads only in self-play."""
    _cached_descend: ClassVar[Any] = None
    """A built-in rule's `descend` with its own `select_kernel`. Numba can keep that on disk."""

    def prepare(self, priors: Array, roots: Sequence[Node], rng: Rng | None) -> tuple[Array, Array]:
        """Return the roots' priors and logits, [B, W]. In self-play, `rng` is there for noise."""
        return priors, np.log(priors + 1e-30)

    def select(self, node: Visit, moves: Any) -> int:
        """Return the index in `moves` of the one that this simulation takes."""
        return type(self).select_kernel(node._replace(tree=0), np.asarray(moves), self.constants)

    def policy(self, moves: Any) -> Array:
        """Return [B, W]: the weights of the training target. By default, the visits."""
        visited = moves.visits.any(axis=1, keepdims=True)
        return np.where(visited, moves.visits, moves.prior)

    def move(self, moves: Any) -> Array:
        """Return [B]: the column of the move to play. By default, the most visited."""
        most = (moves.visits == moves.visits.max(axis=1, keepdims=True)) & (moves.prior > 0)
        return np.where(most, moves.value + 1e-3 * moves.prior, -np.inf).argmax(axis=1)

    def value(self, moves: Any, policy: Array, roots: Sequence[Node]) -> Array:
        """Return [B]: each root's value for its mover. By default, the policy's mean value."""
        return (policy * moves.value).sum(axis=1)

    def __init_subclass__(cls) -> None:
        if "select_kernel" in vars(cls) and "_cached_descend" not in vars(cls):
            cls._cached_descend = None


def find_leaves(rule: Rule, forest: Forest, states: Array, per_tree: int) -> Array:
    """Descend each tree by `rule`, in the quickest way that the rule allows."""
    kind = type(rule)
    in_python = kind.select is not Rule.select
    method = "select" if in_python else "select_kernel"
    require(hasattr(kind, method), rule, "select", "be overridden, or select_kernel be defined")

    def select_in_python(node: Visit, moves: Array, constants: Any) -> int:
        visit = node._replace(tree=Node(forest, states, node.tree))
        choice = rule.select(visit, moves.view(np.recarray))
        if not isinstance(choice, int | np.integer):
            raise NoSuchMoveError
        return int(choice)

    leaves = np.empty(len(forest.roots) * per_tree, np.int64)
    work = forest, leaves, np.empty(forest.most_moves, MOVE)
    try:
        if in_python:
            return leaves[: descend.py_func(*work, select_in_python, ())]  # type: ignore[attr-defined]
        if kind._cached_descend:
            return leaves[: kind._cached_descend(*work, rule.constants)]
        return leaves[: descend(*work, kind.select_kernel, rule.constants)]
    except NoSuchMoveError:
        require(False, rule, method, "return an index into moves, and not an action")
        raise
