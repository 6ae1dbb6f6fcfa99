"""The Model contract: what a search walks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from azero.base.arrays import Array, Rng
from azero.games.game import Game

CHANCE = -1
"""In place of a mover: the next move is drawn, with the probabilities that the logits give."""


class Expansion(NamedTuple):
    """What a model says about B positions, which have at most W moves each."""

    states: Array
    """[B, ...]: whatever `step` needs in order to go on from them."""
    mover: Array
    """int8[B]: the seat that moves, or CHANCE."""
    actions: Array
    """int32[B, W]: the moves on offer, padded with -1."""
    logits: Array
    """float32[B, W]: their priors, before the softmax."""
    values: Array
    """float32[B, seats]: the return that each seat expects from here on, from -1 to 1."""
    rewards: Array
    """float32[B, seats]: what each seat got for the step that led here."""
    exact: Array
    """bool[B]: where the values are sure, as in a finished game. Search goes no deeper there."""
    outputs: Mapping[str, Array] = {}
    """The network's further outputs that a rule has asked for. They are 0 where it is `exact`."""


class Model(ABC):
    """A game as search sees it: the real rules with an evaluator, or a learned stand-in."""

    game: Game
    actions: int
    """The most moves that any position can have."""
    discount = 1.0
    """What a return is worth one move earlier. A step into a node of chance takes no time."""
    value_scale = 1.0
    """What its values and rewards are shares of, in units of the game's `return_scale`."""
    provable = False
    """Whether two seats play for 1, 0 or -1, without chance or rewards, so that proofs hold."""
    is_sure = True
    """Whether what it calls `exact` is known. If not, search merely goes no deeper there."""
    zero_sum = False
    """Whether there are two seats, and one's value is always the opposite of the other's."""
    outputs: tuple[str, ...] = ()
    """The names of the `outputs` in its Expansions."""
    threads = 1
    """The cores that share each call."""
    node_bytes = 0
    """The size of one of an Expansion's `states`, where that outweighs a node's moves."""
    normalised = False
    """Whether moves differ so little in value that a rule should see each node's as -1 to 1."""
    least_spread = 0.0
    """If so: values that differ by less than this share of their size fill only part of that."""

    @abstractmethod
    def root(self, states: Array) -> Expansion:
        """Describe the positions that a search starts from."""

    @abstractmethod
    def step(self, states: Array, actions: Array) -> Expansion:
        """Describe where `actions` lead from the `states` of earlier Expansions."""

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """In self-play: at roots where chance moves, draw its move and offer that alone."""
        return roots

    def most_moves(self, states: Array) -> int:
        """Return about how many moves the positions at and below these roots have."""
        return self.actions
