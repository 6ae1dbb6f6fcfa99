"""Run the built-in network with ONNX Runtime, on one CPU thread."""

import os

import numpy as np
import onnx

from azero.base.arrays import Array, softmax
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.evaluator import NetworkEvaluator
from azero.net.int8_graph import Int8Graph
from azero.net.onnx_graph import Graph, onnx_model

# Unless this is set before it loads, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime  # type: ignore[import-untyped]

MAX_VALUE_ERROR = 0.03
"""The mean distance from fp32 that int8 may have in the value, which runs from -1 to 1."""
MAX_POLICY_ERROR = 0.05
"""The same for the policy: the mean share of probability that goes to other moves."""
_HELD_OUT, _LEAST, _MOST = 32, 64, 128
"""Of the typical states, some check int8, and the others set its ranges. Too few miss extremes."""


class OnnxEvaluator(NetworkEvaluator):
    """Evaluates in fp32, until `quantize` succeeds."""

    def __init__(self, checkpoint: Checkpoint, game: Game) -> None:
        super().__init__(checkpoint, game, "cpu")
        self.runtime = "onnx"
        self._session = _session(onnx_model(checkpoint, game))

    def forward(self, planes: Array) -> tuple[Array, Array]:
        logits, values = _run(self._session, planes, channels_last=self.runtime == "int8")
        return logits, values

    def quantize(self, typical: Array) -> None:
        """Go over to int8, if its answers on the `typical` open states stay close to fp32."""
        if len(typical) < _LEAST:
            return
        unseen, seen = typical[:_HELD_OUT], typical[_HELD_OUT:_MOST]
        graph, planes = Graph(self.checkpoint), self.game.encode_batch(seen, self.config.features)
        _, _, *inner = _run(_session(graph.model(with_activations=True)), planes, False)
        sample = dict(zip(graph.activations, [planes, *inner], strict=True))
        if not all(np.isfinite(tensor).all() for tensor in sample.values()):
            return
        session = _session(Int8Graph(self.checkpoint, sample).model())
        planes = self.game.encode_batch(unseen, self.config.features)
        exact, rough = self.forward(planes), _run(session, planes, channels_last=True)
        legal = self.game.survey(unseen).moves
        moved = abs(softmax(rough[0], legal) - softmax(exact[0], legal)).sum(axis=1).mean() / 2
        if moved <= MAX_POLICY_ERROR and abs(rough[1] - exact[1]).mean() <= MAX_VALUE_ERROR:
            self._session, self.runtime = session, "int8"


def _session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # processes share the cores, and results do not depend on them
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def _run(
    session: onnxruntime.InferenceSession, planes: Array, channels_last: bool
) -> tuple[Array, ...]:
    ordered = planes.transpose(0, 2, 3, 1) if channels_last else planes
    return tuple(session.run(None, {"planes": np.ascontiguousarray(ordered)}))
