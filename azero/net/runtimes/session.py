"""Run a graph with ONNX Runtime, on one CPU thread."""

import os
from typing import Any

import numpy as np
import onnx

from azero.base.arrays import Array

# Unless this is set before it loads, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime  # type: ignore[import-untyped]


class Session:
    """A graph with its weights, ready to run."""

    def __init__(self, model: onnx.ModelProto) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # processes share the cores, and results ignore them
        options.log_severity_level = 4  # errors are raised, so they need no log
        # Else it converts the tower's 8 bits anew for each head.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        self.model, self.inputs = model, [port.name for port in model.graph.input]
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def __call__(self, *inputs: Array) -> list[Any]:
        """Return the graph's outputs, in their order."""
        arrays = map(np.ascontiguousarray, inputs)
        return self._session.run(None, dict(zip(self.inputs, arrays, strict=True)))
