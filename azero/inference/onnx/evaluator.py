"""Run any network that can be traced: with ONNX Runtime, in int8, or with azero's kernels."""

import sys
from collections.abc import Sequence

from azero.base.arrays import Array
from azero.base.errors import clip
from azero.games.game import Game
from azero.inference.calibration import HELD_OUT, MOST_STATES, are_close
from azero.inference.evaluator import NetworkEvaluator, Outputs
from azero.inference.onnx.graph import Session, with_weights
from azero.inference.onnx.int8 import to_int8, vnni_session
from azero.inference.onnx.rewrite import StagedSession
from azero.inference.onnx.stored_traces import Sizes, is_stored, stored_trace
from azero.inference.onnx.winograd import WinogradSession
from azero.net.checkpoint import Checkpoint

_LEAST_STATES = 64
_CELLS_FOR_RANGES = 3500
"""Too few miss the extremes."""


def fp32_session(checkpoint: Checkpoint, game: Game, further: Sequence[str] = ()) -> Session:
    """Return the module's trace with a checkpoint's weights in it, or raise UntraceableError."""
    config = checkpoint.network
    may_be_stored = (
        not further and "azero.net.resnet" not in sys.modules and is_stored(config, game)
    )
    if may_be_stored and (trace := stored_trace(Sizes.of(config, game))):
        return Session(with_weights(trace, checkpoint.weights))
    from azero.inference.onnx.live_traces import live_session

    return live_session(checkpoint, game, further)


class OnnxEvaluator(NetworkEvaluator):
    """Evaluates in fp32, with ONNX Runtime alone, until `quantise` or `use_winograd` succeeds."""

    def __init__(self, checkpoint: Checkpoint, game: Game, further: Sequence[str] = ()) -> None:
        super().__init__(checkpoint, game, "cpu", further)
        self.runtime = "onnx"
        session = fp32_session(checkpoint, game, further)
        self._model = session.model
        self._session: Session | StagedSession = session

    def forward(self, planes: Array) -> Outputs:
        ordered = planes if self.runtime == "onnx" else _channels_last(planes)
        return self._session(ordered)

    def use_winograd(self) -> str | None:
        """Go over to azero's own convolutions, or say why not."""
        planes = self.game.encode_batch(self.game.start_batch(2), self.config.features)
        try:
            session = WinogradSession(self._model)
            session(_channels_last(planes))
        except Exception as error:  # ONNX Runtime's errors have no common base
            return clip(str(error), 160)
        self._session, self.runtime = session, "winograd"
        return None

    def quantise(self, calibration: Array) -> str | None:
        """Go over to int8 if it is close to fp32 on these open states, or say why not."""
        if len(calibration) < _LEAST_STATES:
            return "too few positions are known"
        count = max(_LEAST_STATES, HELD_OUT + _CELLS_FOR_RANGES // self.game.board.cells)
        planes = self.game.encode_batch(
            calibration[: min(count, MOST_STATES)], self.config.features
        )
        try:
            graph, exact = to_int8(self._model, planes, HELD_OUT)
            session = vnni_session(graph, list(exact))
            rough = session(_channels_last(planes[:HELD_OUT]))
        except Exception as error:  # ONNX Runtime's errors have no common base
            return clip(str(error), 160)
        if are_close(rough, exact, self.game, calibration[:HELD_OUT]):
            self._session, self.runtime = session, "int8"
            return None
        return "its answers in 8 bits are too far off"


def _channels_last(planes: Array) -> Array:
    return planes.transpose(0, 2, 3, 1)
