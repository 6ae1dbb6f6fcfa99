"""The built-in network with an 8-bit tower, in ONNX Runtime's channels-last operators."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from azero.base.arrays import Array
from azero.net.checkpoint import Checkpoint
from azero.net.onnx_graph import Graph

_WEIGHT_LEVELS = 63
"""Not 127: without VNNI, a CPU adds two products in 16 bits, which would then overflow."""
_HEADROOM = 1.1
"""Search meets activations a little beyond those of the sample."""
_OWN = "com.microsoft"


class Int8Graph(Graph):
    """Weights have a scale per channel, and activations one per tensor. The heads stay fp32."""

    input_shape = ("batch", "height", "width", "planes")
    domains: Mapping[str, int] = {**Graph.domains, _OWN: 1}

    def __init__(self, checkpoint: Checkpoint, sample: Mapping[str, Array]) -> None:
        """`sample` has the fp32 graph's `activations` on typical positions."""
        super().__init__(checkpoint)
        self.codes = {name: _code(tensor) for name, tensor in sample.items()}
        # A block's ReLU hides whatever its branch takes away beyond the block's largest input.
        inputs = ["stem", *(f"tower.{block}" for block in range(self.blocks - 1))]
        for block, x in enumerate(inputs):
            branch = f"tower.{block}.second"
            self.codes[branch] = _code(sample[branch].clip(-sample[x].max()))
        # Steps of a power of two keep stones, and counts in sixteenths, exact.
        self.codes["planes"] = _power_of_two(*self.codes["planes"])
        self.means = {name: tensor.mean(axis=(0, 2, 3)) for name, tensor in sample.items()}

    def convolution(self, x: str, name: str, relu: bool) -> str:
        """A ReLU is free: the code of its output starts at 0, and all below that is clipped."""
        source = self.node("QuantizeLinear", x, *self.codes[x]) if x == "planes" else x
        weight, bias = self.layer(name)
        scales = np.abs(weight).max(axis=(1, 2, 3)).clip(1e-4) / np.float32(_WEIGHT_LEVELS)
        levels = np.rint(weight / scales[:, None, None, None]).astype(np.int8)
        # The bias makes up for what rounding the weights adds to the average output.
        bias = (
            bias + (weight - levels * scales[:, None, None, None]).sum(axis=(2, 3)) @ self.means[x]
        )
        shift = np.rint(bias / (scales * self.codes[x][0])).clip(-(2**30), 2**30).astype(np.int32)
        weights = levels, scales, np.zeros(len(scales), np.int8)
        inputs = source, *self.codes[x], *weights, *self.codes[name], shift
        return self.node(
            "QLinearConv", *inputs, out=name, domain=_OWN, pads=[1] * 4, channels_last=1
        )

    def join(self, x: str, y: str, name: str) -> str:
        inputs = x, *self.codes[x], y, *self.codes[y], *self.codes[name]
        return self.node("QLinearAdd", *inputs, out=name, domain=_OWN)

    def cell_heads(self, x: str) -> list[str]:
        (weight, bias), step = self.layer("policy"), self.codes[x][0]
        x = self.node("Reshape", x, np.array([0, -1, weight.shape[1]]))
        x = self.node("Cast", x, to=TensorProto.FLOAT)  # the step is applied where it costs least
        cells = self.node(
            "Transpose", self.node("MatMul", x, step * weight[:, :, 0, 0].T), perm=[0, 2, 1]
        )
        pooled = [self.node(op, x, axes=[1], keepdims=0) for op in ("ReduceMean", "ReduceMax")]
        return [
            self.node("Add", cells, bias[:, None]),
            *(self.node("Mul", p, step) for p in pooled),
        ]


def _code(tensor: Array) -> tuple[np.float32, np.uint8]:
    """Return the step and the zero point of the 256 levels that span a tensor."""
    low, high = min(0.0, float(tensor.min())), max(1e-2, float(tensor.max()))
    return np.float32(_HEADROOM * (high - low) / 255), np.uint8(round(255 * low / (low - high)))


def _power_of_two(step: np.float32, zero: np.uint8) -> tuple[np.float32, np.uint8]:
    return np.float32(2 ** np.ceil(np.log2(1.5 * step))), zero
