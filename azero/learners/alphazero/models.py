"""The model that self-play searches in: the game's rules, with the network in a quick runtime."""

from collections.abc import Callable

from azero.base.arrays import Array
from azero.games.game import Game
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.checkpoint import Checkpoint
from azero.net.runtimes.evaluator import NetworkEvaluator, load_evaluator
from azero.search.general_model import model_of
from azero.search.model import Model

LoadModel = Callable[
    [Checkpoint, Game, AlphaZeroSettings, Array | None], tuple[Model, NetworkEvaluator]
]


def load_model(
    network: Checkpoint, game: Game, config: AlphaZeroSettings, typical: Array | None
) -> tuple[Model, NetworkEvaluator]:
    """Return the model, and what counts its work. Without `typical` states, int8 stays in fp32."""
    runtime = config.selfplay.evaluator or "onnx"
    evaluator = load_evaluator(network, game, config.device, runtime, typical)
    return model_of(game, evaluator, config.search), evaluator
