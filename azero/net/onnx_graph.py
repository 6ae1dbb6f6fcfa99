"""The built-in network as an ONNX graph, written from its weights alone, without torch."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from azero.base.arrays import Array
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint, require_shapes
from azero.net.config import NetConfig

_OPSET, _IR_VERSION = 17, 8


class Graph:
    """Writes `ResidualNet.forward` node by node, in fp32. Its methods return tensor names."""

    input_shape: tuple[str, ...] = ("batch", "planes", "height", "width")
    domains: Mapping[str, int] = {"": _OPSET}

    def __init__(self, checkpoint: Checkpoint) -> None:
        assert checkpoint.about.network
        self.weights, self.blocks = checkpoint.weights, checkpoint.about.network.blocks
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.activations = ["planes"]
        """The tower's tensors, whose ranges a quantised graph needs."""

    def model(self, with_activations: bool = False) -> onnx.ModelProto:
        """Return the whole network, from `planes` to `logits` and `value`."""
        self.heads(self.tower())
        planes = self.weights["stem.weight"].shape[1]
        shape = [planes if axis == "planes" else axis for axis in self.input_shape]
        outputs = [_port("logits", ["batch", "actions"]), _port("value", ["batch"])]
        outputs += [_port(name, None) for name in self.activations[1:] if with_activations]
        inputs = [_port("planes", shape)]
        graph = helper.make_graph(self.nodes, "azero", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid(*domain) for domain in self.domains.items()]
        return helper.make_model(
            graph, producer_name="azero", opset_imports=opsets, ir_version=_IR_VERSION
        )

    def tower(self) -> str:
        """Write the stem and the residual blocks."""
        x = self.convolution("planes", "stem", relu=True)
        for block in range(self.blocks):
            y = self.convolution(x, f"tower.{block}.first", relu=True)
            y = self.convolution(y, f"tower.{block}.second", relu=False)
            x = self.join(x, y, f"tower.{block}")
        return x

    def convolution(self, x: str, name: str, relu: bool) -> str:
        """Write a 3x3 convolution, whose output takes the name of its layer."""
        self.activations.append(name)
        y = self.node("Conv", x, *self.layer(name), pads=[1] * 4, out=None if relu else name)
        return self.node("Relu", y, out=name) if relu else y

    def join(self, x: str, y: str, name: str) -> str:
        """Write the sum that ends a block."""
        self.activations.append(name)
        return self.node("Relu", self.node("Add", y, x), out=name)

    def cell_heads(self, x: str) -> list[str]:
        """Return the cells' logits [B, planes, ...], and the channels' means and maxima [B, C]."""
        pooled = [self.node(op, x) for op in ("GlobalAveragePool", "GlobalMaxPool")]
        return [
            self.node("Conv", x, *self.layer("policy")),
            *(self.node("Flatten", p) for p in pooled),
        ]

    def heads(self, x: str) -> None:
        """Write the outputs."""
        cells, *pooled = self.cell_heads(x)
        both = self.node("Concat", *pooled, axis=1)
        hidden = self.node("Relu", self.node("Gemm", both, *self.layer("summary"), transB=1))
        whole = self.node("Gemm", hidden, *self.layer("value_and_extras"), transB=1)
        self.node("Tanh", self.node("Gather", whole, np.array(0), axis=1), out="value")
        extras = self.node("Slice", whole, *np.array([[1], [2**31], [1]]))
        self.node("Concat", self.node("Flatten", cells), extras, axis=1, out="logits")

    def layer(self, name: str) -> tuple[Array, Array]:
        """Return a layer's weight and bias."""
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return np.asarray(weight, np.float32), np.asarray(bias, np.float32)

    def node(self, op: str, *inputs: Any, out: str | None = None, **attributes: Any) -> str:
        """Add one operation. An input that is no name is stored as a constant."""
        names = [own if isinstance(own, str) else self._constant(own) for own in inputs]
        out = out or f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [out], **attributes))
        return out

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _weight_shapes(config: NetConfig, game: Game) -> dict[str, tuple[int, ...]]:
    """Return the shape of each weight of the built-in network."""
    planes, width = (
        game.encode_batch(game.start_batch(1), config.features).shape[1],
        config.channels,
    )
    layers = {
        "stem": (width, planes, 3, 3),
        "policy": (game.action_planes, width, 1, 1),
        "summary": (2 * width, 2 * width),
        "value_and_extras": (1 + game.extra_actions, 2 * width),
    }
    for block, half in itertools.product(range(config.blocks), ("first", "second")):
        layers[f"tower.{block}.{half}"] = (width, width, 3, 3)
    biases = {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    return {f"{name}.weight": shape for name, shape in layers.items()} | biases


def onnx_model(checkpoint: Checkpoint, game: Game) -> onnx.ModelProto:
    """Return a checkpoint's built-in network in standard ONNX, for any batch and board size."""
    assert checkpoint.about.network
    require_shapes(checkpoint.weights, _weight_shapes(checkpoint.about.network, game))
    return Graph(checkpoint).model()


def _port(name: str, shape: list[Any] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
