"""The user's own network as an ONNX graph, which torch traces and azero then checks."""

import contextlib
import io
import warnings

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from torch import Tensor, nn

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.games.playouts import random_positions
from azero.net.checkpoint import Checkpoint
from azero.net.model import load_weights, new_network

TOLERANCE = 1e-4


def traced_model(checkpoint: Checkpoint, game: Game) -> onnx.ModelProto:
    """Return the network for any batch, and for any board size if its code allows that.

    A trace can freeze a size or a branch without notice, so it must match torch on other inputs.
    """
    config = checkpoint.about.network
    assert config
    network = _Outputs(load_weights(new_network(config, game, 0), checkpoint.weights)).eval()
    states = random_positions(game, np.arange(5), np.random.default_rng(0)).states
    planes = np.ascontiguousarray(game.encode_batch(states, config.features))
    traced, unseen = planes[:2], planes[2:]
    larger = np.pad(unseen, ((0, 0), (0, 0), (0, 2), (0, 2)), mode="edge")
    with contextlib.suppress(Exception):  # most likely, the network knows one size only
        return _trace(network, traced, [unseen, larger], {0: "batch", 2: "height", 3: "width"})
    try:
        return _trace(network, traced, [unseen], {0: "batch"})
    except Exception as error:
        reason = clip(" ".join(str(error).split()), 160)
        raise InputError(
            f"{config.target} cannot be exported: {reason}. "
            "Use operations that ONNX has, and no branches on the input."
        ) from None


class _Outputs(nn.Module):
    """Keeps the two outputs that a player needs."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.network(planes)
        return outputs["logits"], outputs["value"]


def _trace(
    network: nn.Module, planes: Array, checks: list[Array], free: dict[int, str]
) -> onnx.ModelProto:
    wanted = [[out.detach().numpy() for out in network(torch.from_numpy(c))] for c in checks]
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (torch.from_numpy(planes),),
            file,  # type: ignore[arg-type]
            input_names=["planes"],
            output_names=["logits", "value"],
            dynamic_axes={
                "planes": free,
                "logits": {0: "batch", 1: "actions"},
                "value": {0: "batch"},
            },
            opset_version=17,
            dynamo=False,  # the other exporter needs onnxscript
        )
    model = onnx.load_from_string(file.getvalue())
    runner = ReferenceEvaluator(model)
    for check, outputs in zip(checks, wanted, strict=True):
        for found, due in zip(runner.run(None, {"planes": check}), outputs, strict=True):
            if np.shape(found) != due.shape or not np.allclose(found, due, 0, TOLERANCE):
                raise ValueError("its trace gives other outputs than torch does")
    return model
