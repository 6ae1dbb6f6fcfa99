"""The settings of MuZero: AlphaZero's, less its aids, and those of the model."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from azero.base.errors import InputError
from azero.base.settings import Follows, Settings
from azero.games.abilities import Environment
from azero.games.game import Game
from azero.games.rules import input_is_board
from azero.inference.load import exact_runtime
from azero.inference.settings import Runtime
from azero.learners.alphazero.scaling import Depth, Size
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.kind import LearnerKind

_NEED_RULES = ("search.solver", "search.forced_moves", "search.cache", "search.keep_tree")
_NEED_RESNET = ("trainer.tie_weights", "net.footprints")

# A model learns slowly, so its window stays long, and its sizes ignore the budget.
_SIZE = Size(0, blocks=2, channels=32, batch_size=128, lr=0.004, average=32, moves=8)
_DEPTH = Depth(0, simulations=16, schedule=(), growth=0.4, reuse=1.5)
_SOLO_SIZE = Size(0, blocks=1, channels=32, batch_size=256, lr=0.004, average=32, moves=16)
_SOLO_DEPTH = Depth(0, simulations=16, schedule=(), growth=0.05, reuse=2.0)
"""In a game for one, targets lean on the values of their day, and so are soon out of date."""
_ENVIRONMENT_SIZE = Size(0, blocks=1, channels=16, batch_size=256, lr=0.004, average=8, moves=16)
_ENVIRONMENT_DEPTH = Depth(0, simulations=8, schedule=(), growth=0.1, reuse=4.0)
"""An environment's steps cost more than a small network's, so each is learned from more often."""
_ENVIRONMENT_CONSISTENCY = 10.0


def _unroll(run: Any, games: Sequence[Game]) -> int:
    return int(run.net.horizon or run.muzero.unroll)


def _consistency_weight(run: Any, games: Sequence[Game]) -> float:
    """After a random step, a hidden state stands for all outcomes, and should match none."""
    game = games[0]
    if not isinstance(game, Environment):
        return float(run.muzero.consistency_weight)
    return 0.0 if game.is_random else _ENVIRONMENT_CONSISTENCY


class MuZeroConfig(Settings):
    """How the model is trained."""

    unroll: Annotated[int, Follows("the game", _unroll)] = Field(default=3, ge=1, le=50)
    """The moves that the model follows from each sample. Unless you set it, it is net.horizon, if
    there is one."""
    consistency_weight: Annotated[float, Follows("the game", _consistency_weight)] = Field(
        default=2.0, ge=0
    )
    """The weight of a loss that pulls the model's next hidden state towards that of the real next
    position. Unless you set it, it is 10 in an environment, or 0 if its steps are random."""


class MuZeroSettings(AlphaZeroSettings):
    """The groups of keys that MuZero reads."""

    muzero: MuZeroConfig = MuZeroConfig()

    learns_model: ClassVar[bool] = True

    def size_for(self, games: Sequence[Game]) -> Size:
        if isinstance(games[0], Environment):
            return _ENVIRONMENT_SIZE
        return _SOLO_SIZE if games[0].seats == 1 else _SIZE

    def depth_for(self, games: Sequence[Game]) -> Depth:
        if isinstance(games[0], Environment):
            return _ENVIRONMENT_DEPTH
        return _SOLO_DEPTH if games[0].seats == 1 else _DEPTH

    def runtime_for(self, games: Sequence[Game]) -> Runtime:
        if self.device == "cpu" and input_is_board(games[0]):
            return exact_runtime(self.net, self.device)
        return "onnx" if self.device == "cpu" else super().runtime_for(games)

    def check(self, games: Sequence[Game]) -> None:
        require_playable(games[0])
        super().check(games)
        values = self.flat()
        refused = [f"{key}=true" for key in (*_NEED_RULES, *_NEED_RESNET) if values[key]]
        if refused:
            raise InputError(f"learner=muzero cannot use {refused[0]}. Leave it out.")
        game = games[0]
        if self.net.dense_model and not game.flat_head:
            raise InputError(f"the actions of {game.name} are cells. Leave net.dense_model out.")
        if self.net.afterstates and not game.has_chance:
            raise InputError(f"{game.name} lists no dice. Leave net.afterstates out.")


def require_playable(game: Game) -> None:
    """Refuse a game that the model cannot stand in for."""
    if game.seats > 2:
        raise InputError(
            f"MuZero plays games for one or two, and {game.name} has {game.seats} players. "
            "Use learner=alphazero."
        )


KIND = LearnerKind(
    learner="azero.learners.muzero.learner:MuZero",
    settings=MuZeroSettings,
    defaults={
        "search.c_scale": 0.06,
        "net.features": False,
        "net.final_count": False,
        "net.material": False,
        "selfplay.material_share": 0.0,
        "selfplay.endgames": 0.0,
        "replay.start": 4000,
        "schedule.simulations": [],
        **dict.fromkeys([*_NEED_RULES, *_NEED_RESNET], False),
    },
    searcher="azero.learners.muzero.model:MuZeroAgent",
)
