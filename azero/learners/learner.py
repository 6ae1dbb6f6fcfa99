"""The Learner contract: what the training loop knows about a learning algorithm."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from azero.agents.agent import Agent
from azero.agents.factory import AgentFactory
from azero.base.arrays import Array, Rng, derive_seed, stream
from azero.base.attributes import build_and_watch, restore_attributes, store_attributes
from azero.base.errors import AzeroError, InputError
from azero.base.parts import refuse_unused_methods, require
from azero.base.plugins import instantiate, load_target
from azero.games.game import Game
from azero.learners.kind import learner_kinds
from azero.learners.writer import Writer
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.workers.workers import Workers

if TYPE_CHECKING:
    from torch import nn

Metrics = dict[str, float]


class DivergedError(AzeroError):
    """The loss or the weights are no longer finite."""

    def __str__(self) -> str:
        return (
            "the loss is no longer a finite number. The last good checkpoint is kept. Start a new "
            "run from it with init_from, and a lower optimizer.lr (or reinforce.lr, or ppo.lr)."
        )


@dataclass(frozen=True)
class Setup:
    """What a learner is given when a run starts."""

    config: Any
    """The run's settings, with every `auto` resolved."""
    games: list[Game]
    """The game on each of the run's boards."""
    workers: Workers
    folder: Path
    factory: AgentFactory
    """Makes the opponents that player specs name."""
    closing: ExitStack = field(default_factory=ExitStack)
    """What is entered here is closed when the run ends or stops."""
    writer: Writer = field(default_factory=Writer)

    def new_network(self) -> "nn.Module":
        """Return the network that `net` describes, with first weights that the seed decides."""
        from azero.net.heads.dense import DensePolicy, start_from_footprints
        from azero.net.networks import check_outputs, new_network

        config = self.config
        network = new_network(config.net, self.games[0], derive_seed(config.seed, "network"))
        for game in self.games:
            check_outputs(network, config.net, game)
        if hasattr(network, DensePolicy.name):
            start_from_footprints(network, self.games[0], config.net.features)
        return network


@dataclass(frozen=True)
class Iteration:
    """Where a run stands as an iteration begins."""

    number: int
    """It counts from 1."""
    progress: float
    """The share of the budget that is spent."""
    network: Checkpoint
    """What self-play should use next: the latest player, or under `gate=strict` the best."""
    seed: int
    """The run's."""
    pace: float = 0.0
    """The share of the budget that an iteration is expected to take."""

    def progress_in(self, iterations: int) -> float:
        """Foresee the `progress` of a later iteration."""
        return round(self.progress + iterations * self.pace, 12)

    def rng(self, *purpose: int | str) -> Rng:
        """Return a random stream that depends only on the run, this iteration and `purpose`."""
        return stream(self.seed, *purpose, self.number)


class Learner(ABC):
    """Learns one iteration at a time. Its randomness derives from the seed and the iteration."""

    network: "nn.Module"
    """The module that `weights` and `restore` work on, unless a learner overrides both."""
    player: ClassVar[Callable[[Mapping[str, Array]], Agent] | None] = None
    """For a user's learner whose weights are no `net`: makes the Agent that plays them."""
    goal_reached = False
    """Whether it has met a goal of its own, which `budget.until_perfect` accepts too."""
    records: Sequence[str] = ()
    """The files of game records that it learns from. Its checkpoints name them."""
    learned_count = True
    """False if the game can be counted, but its network does not learn to foresee that."""
    may_lead = 0
    """The iterations that it may learn while an earlier one is judged and stored. With any, its
    `state` must be a copy, and it must write and delete its own files through `setup.writer`."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @property
    def built_in_trainer(self) -> Any:
        """azero's own Trainer, which callbacks may reach, or None if it has none."""
        return None

    @abstractmethod
    def learn(self, iteration: Iteration) -> Metrics:
        """Play and learn. Return the metrics, with the positions evaluated as `evaluations`."""

    def warm_up(self, network: Checkpoint) -> list[str]:
        """Load and compile what it needs, before the clock starts. Return any warnings."""
        return []

    def weights(self) -> dict[str, Array]:
        """Return a copy of what a checkpoint needs in order to play."""
        from azero.net.networks import weights_of

        return weights_of(self.network)

    def state(self) -> dict[str, Array]:
        """Return all else that it needs in order to go on exactly: by default, its attributes."""
        return store_attributes(self)

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        """Go on from `weights` and `state`, which is empty in a new run. Return any warnings."""
        if hasattr(self, "network"):
            from azero.net.networks import load_weights

            load_weights(self.network, weights)
        restore_attributes(self, state)
        return []

    def adopt_edits(self, before: Mapping[str, Array]) -> None:  # noqa: B027
        """Train on from what a callback made of `network`, whose weights were `before`."""

    def grow(self, net: NetConfig) -> None:
        """Go on with a network of another size. `restore` then brings its weights."""
        raise InputError(
            f"the network of learner={self.setup.config.learner} cannot grow. Keep its size."
        )

    def window(self) -> dict[str, Mapping[str, Array]]:
        """Return the samples that it trains on, by board, for callbacks to look at."""
        return {}

    def tidy(self) -> None:  # noqa: B027
        """Delete its files that the stored `state` no longer needs."""


def checked_metrics(answer: Any, learner: Learner) -> Metrics:
    """Return what `learn` returned, as plain numbers by name."""
    require(isinstance(answer, Mapping), learner, "learn", "return a dict of metrics")
    metrics = {}
    for name, value in answer.items():
        number = value.item() if getattr(value, "ndim", None) == 0 else value
        require(isinstance(number, int | float), learner, "learn", f"give {name} one number")
        metrics[str(name)] = number
    return metrics


def game_metrics(results: Sequence[float], plies: int) -> Metrics:
    """Sum up an iteration's games, from their results for the first player and all their moves."""
    seats = {"first_wins": 1, "draws": 0, "second_wins": -1}
    games = len(results)
    shares = {f"selfplay/{key}": results.count(result) / games for key, result in seats.items()}
    return {"selfplay/games": games, "selfplay/game_length": plies / games, **shares}


def make_learner(name: str, arguments: Mapping[str, Any], setup: Setup) -> Learner:
    """Build a run's learner. `arguments` are for the user's own class."""
    kind = learner_kinds().get(name)
    if kind is None:
        refuse_unused_methods(_own_class(name), Learner)
        return build_and_watch(partial(instantiate, name, setup, keywords=arguments))
    try:
        return pkgutil.resolve_name(kind.learner)(setup)
    except ImportError:
        if not kind.extra:
            raise
        raise InputError(
            f"learner={name} needs the {kind.extra} extra. "
            f'In a clone of azero: pip install ".[{kind.extra}]"'
        ) from None


def has_own_player(name: str) -> bool:
    """Tell whether a learner's weights are no `net`, so that only its own player can play them."""
    kind = learner_kinds().get(name) or _own_class(name)
    return kind.player is not None


def _own_class(name: str) -> type[Learner]:
    kind = load_target(name)
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise InputError(f"{name} is not a learner. Derive it from azero.Learner.")
    return kind
