"""The Rule contract: how a search spends its simulations, and what it concludes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from azero.base.arrays import Array, Rng
from azero.base.parts import WorkerPart
from azero.base.settings import Settings
from azero.games.game import Game
from azero.search.moves import Visit
from azero.search.node import Node


@dataclass(frozen=True)
class Leaves:
    """L new nodes, just as the model has described them."""

    game: Game
    states: Array
    """The game's own, or under MuZero those of its learned model."""
    mover: Array
    """int8[L]: the seat that moves, or -1 for chance."""
    values: Array
    """float32[L, seats]."""
    exact: Array
    """bool[L]: where the result is known, so that the network was not asked."""
    outputs: Mapping[str, Array]
    """Those of `Rule.network_outputs`, each with L rows. They are 0 where it is `exact`."""
    actions: Array
    """int32[L]: the moves that led here, or -1 at a root."""
    parent_states: Array
    """The states in which those moves were made. A root has its own."""
    memory: Array
    """[B, numbers]: the `Rule.search_memory` of each search of the batch. It may be changed."""
    searches: Array
    """int64[L]: each leaf's row of `memory`."""


class Rule(WorkerPart):
    """Prepares the root, selects a move at each node, and concludes.

    `moves` is a record array with the fields of `tree.MOVE`. It never holds a move that a proof
    has ruled out. The conclusion gets the moves of B roots as [B, W], padded with a prior of 0.
    """

    select_kernel: ClassVar[Any]
    """A compiled `select`, which gets `constants` in place of `self`. Define one of the two."""
    backup_kernel: ClassVar[Any] = None
    """A compiled `backup`, which gets `backup_constants`. Define at most one of the two."""
    constants: tuple[Any, ...] = ()
    backup_constants: tuple[Any, ...] = ()
    network_outputs: tuple[str, ...] = ()
    """The network's outputs, beyond its policy and value, that `assess` needs."""
    node_statistics: tuple[str, ...] = ()
    """Numbers that each node gets from `assess`. Their means over a move's visits are fields."""
    search_memory = 0
    """How many numbers each search gets for the rule's own notes. They start at 0."""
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

    def assess(self, leaves: Leaves) -> Mapping[str, Array]:
        """Return each of `node_statistics`, and perhaps a `weight` and other `values`, by name.

        By default, each statistic is the network's output of that name.
        """
        return {
            name: leaves.outputs[name] for name in self.node_statistics if name in leaves.outputs
        }

    def select(self, node: Visit, moves: Any) -> int:
        """Return the index in `moves` of the one that this simulation takes."""
        return type(self).select_kernel(node._replace(tree=0), np.asarray(moves), self.constants)

    def backup(self, node: Visit, moves: Any) -> float:
        """Return a node's value for its mover, from its tried moves. By default, the mean."""
        if kernel := type(self).backup_kernel:
            return float(kernel(node._replace(tree=0), np.asarray(moves), self.backup_constants))
        own_weight = node.weight - moves.weight.sum()
        return float((own_weight * node.value + moves.weight @ moves.value) / node.weight)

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
        for hook in ("select", "backup"):  # a class's own kernel replaces a method that it inherits
            inherited = hook not in vars(cls) and getattr(cls, hook) is not getattr(Rule, hook)
            if inherited and vars(cls).get(f"{hook}_kernel"):
                setattr(cls, hook, getattr(Rule, hook))
