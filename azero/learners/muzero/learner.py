"""MuZero learns as AlphaZero does, with three parts exchanged."""

import copy
from collections.abc import Mapping

from azero.base.arrays import Array, derive_seed, nest, unnest
from azero.base.attributes import restore_attributes, store_attributes
from azero.base.errors import InputError
from azero.base.parts import make_part
from azero.games.game import Game
from azero.inference.load import Calibration
from azero.inference.settings import CPU_RUNTIMES
from azero.learners.alphazero.learner import AlphaZero
from azero.learners.alphazero.memory import require_memory
from azero.learners.alphazero.replay.targets import Targets
from azero.learners.alphazero.selfplay.source import GameSource
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.learner import Learner, Setup
from azero.learners.muzero.evaluator import MuZeroEvaluator
from azero.learners.muzero.model import LearnedModel
from azero.learners.muzero.network import new_network
from azero.learners.muzero.trainer import ModelTargets, UnrolledGradients
from azero.net.checkpoint import Checkpoint
from azero.search.rules.rule import Rule


class MuZero(AlphaZero):
    """Self-play searches in the learned model, and the trainer unrolls that along real games."""

    def _parts(self, setup: Setup) -> tuple[GameSource, Targets, Trainer]:
        config = setup.config
        require_memory(config, setup.games, passes=1 + config.muzero.unroll)
        network = new_network(config.net, setup.games[0], derive_seed(config.seed, "network"))
        self.own_targets = make_part(config.targets, Targets, config)
        source = GameSource(
            config, setup.games, setup.workers, setup.folder, setup.writer, load_model
        )
        if source.selfplay.foresees_opponents:
            raise InputError(
                "MuZero searches in a learned model, where no opponent can reply. "
                "Set foresees_opponents to False, or use learner=alphazero."
            )
        trainer = Trainer(network, setup.games, config, UnrolledGradients)
        return source, ModelTargets(self.own_targets), trainer

    grow = Learner.grow

    def _check_network(self, network: Checkpoint) -> list[str]:
        config = self.config
        runtime = config.selfplay.evaluator
        if config.device != "cpu" or runtime not in CPU_RUNTIMES:
            return []
        if MuZeroEvaluator(network, self.setup.games[0], "cpu", runtime).runtime != "torch":
            return []
        return [
            f"{config.net.label} runs in torch, which is slower, because it cannot be traced. "
            "selfplay.evaluator=torch hides this warning."
        ]

    def state(self) -> dict[str, Array]:
        return super().state() | nest(
            "own_targets", copy.deepcopy(store_attributes(self.own_targets))
        )

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        restore_attributes(self.own_targets, unnest("own_targets", state))
        return super().restore(weights, state)


def load_model(
    network: Checkpoint,
    game: Game,
    config: AlphaZeroSettings,
    calibration: Calibration | None,
    rule: Rule,
) -> tuple[LearnedModel, MuZeroEvaluator]:
    """Return the model that self-play searches in, and what counts its work."""
    runtime = config.selfplay.evaluator
    evaluator = MuZeroEvaluator(network, game, config.device, runtime, rule.network_outputs)
    if runtime == "int8" and config.device == "cpu" and calibration:
        evaluator.quantise(calibration())
    return LearnedModel(evaluator), evaluator
