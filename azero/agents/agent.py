"""The Agent contract: all that the arena, the gate and the front ends know about a player."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from azero.base.arrays import Array, Rng, softmax
from azero.base.errors import InputError, clip
from azero.base.plugins import instantiate, load_target
from azero.games.game import Game
from azero.games.hints import Count
from azero.games.positions import pick

History = Array | None
"""The `history` of some Positions, where it is known."""


@dataclass(frozen=True)
class Analysis:
    """A player's view of B positions."""

    actions: Array
    """int64[B]: the moves that it plays."""
    policy: Array
    """[B, actions]: how it weighs the moves. Rows sum to 1."""
    values: Array | None = None
    """[B]: the value for the player to move, from -1 to 1, if it has one.

    In a game for points it is what is still to come, in units of the game's `return_scale`.
    """
    line: list[int] = field(default_factory=list)
    """For a single position: the play that it expects, starting with its move."""
    count: Count | None = None
    """The final count that its network expects, in a game that has one."""


class Agent(ABC):
    """A player. It is given batches of unfinished states, all of one game on one board.

    An agent is pickled to each job that uses it, so it builds anything heavy on first use.
    """

    repeatable = True
    """Whether `choices` lists every move that it might play, so that a verdict is a proof."""
    one_game_at_a_time = False
    """Whether it follows a single game from move to move, as an outside engine does."""
    leaves_dead_stones = False
    """Whether it may pass as people do in Go, while dead stones are still on the board."""
    work = 0
    """Effort so far, in cells evaluated by a network or the equivalent. No clock enters it.

    Only the exact verdict reads it, to give a searching player fewer positions.
    """

    @abstractmethod
    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        """Return one legal action per state."""

    def act_or_resign(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        """Like `act`, but it may answer RESIGN. Matches and games against a person ask this."""
        return self.act(game, states, rng, history)

    def clean_up(self, game: Game, state: Array, history: Array) -> int | None:
        """It has passed in one state. Return what it plays if all stones left count as alive."""
        return None

    def act_by(
        self, deadline: float, game: Game, states: Array, rng: Rng, history: History = None
    ) -> Array:
        """Like `act`, but think until `time.monotonic()` is `deadline`, if it can pace itself."""
        return self.act(game, states, rng, history)

    def choices(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        """Return [B, actions]: the probability with which `act` plays each move."""
        return one_hot(self.act(game, states, rng, history), game)

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        """Return its moves, with as much of its reasoning as it can tell."""
        policy = self.choices(game, states, rng, history)
        return Analysis(pick(policy, rng), policy)

    def close(self) -> None:  # noqa: B027
        """Release what it built. It may be used again afterwards."""


class ChoosingAgent(Agent):
    """A player that picks at random among the moves that it finds equal."""

    @abstractmethod
    def equal_moves(self, game: Game, states: Array) -> Array:
        """Return bool[B, actions]."""

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        return pick(self.equal_moves(game, states), rng)

    def choices(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        return evenly(self.equal_moves(game, states))


def one_hot(actions: Array, game: Game) -> Array:
    return (actions[:, None] == np.arange(game.actions)).astype(np.float32)


def evenly(moves: Array) -> Array:
    """Return the policies that spread evenly over the mask `moves`."""
    return moves / moves.sum(axis=1, keepdims=True)


def greedy(game: Game, states: Array, logits: Array, values: Array | None = None) -> Analysis:
    """Play the legal move with the highest logit. The policy is the softmax over legal moves."""
    policy = softmax(logits, game.survey(states).moves)
    if values is not None and game.other_values:
        values = values[:, 0]
    return Analysis(policy.argmax(axis=1), policy, values)


class OwnAgent(Agent):
    """Lends `inner` copies of the positions, and refuses anything but one legal action for each."""

    def __init__(self, inner: Agent) -> None:
        self.inner = inner

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        lent = None if history is None else history.copy()
        answer = self.inner.act(game, states.copy(), rng, lent)
        actions = np.asarray(answer)
        name = type(self.inner).__name__
        if actions.shape != (len(states),) or actions.dtype.kind not in "iu":
            raise InputError(
                f"{name}.act must return one integer for each of its {len(states)} states, "
                f"not {clip(repr(answer))}."
            )
        for action, legal in zip(actions.tolist(), game.survey(states).moves, strict=True):
            if not (0 <= action < game.actions and legal[action]):
                raise InputError(
                    f"{name} chose the illegal action {action} on {game.board}. "
                    "Choose where game.legal(state) is true."
                )
        return actions.astype(np.int64)

    def close(self) -> None:
        self.inner.close()


def own_agent(target: str, arguments: Mapping[str, Any]) -> OwnAgent:
    """Build the Agent that the user named as `module.Class`."""
    kind = load_target(target)
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise InputError(f"{clip(target, 200)} is not a player. Derive it from azero.Agent.")
    return OwnAgent(instantiate(target, keywords=arguments))
