"""A pass that moves any graph's convolutions, and the sums between them, to 8 bits.

All else stays fp32: the heads, and whatever this pass does not know. So the result always computes
the same function, but for rounding.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto

from azero.base.arrays import Array
from azero.net.runtimes.codes import Code, coded_layer
from azero.net.runtimes.folding import batch_norm, folded, is_convolution, layer
from azero.net.runtimes.graph import MICROSOFT, Graph, attributes, reads
from azero.net.runtimes.rewrite import Rewrite
from azero.net.runtimes.session import Session


def quantized(model: onnx.ModelProto, planes: Array) -> Graph:
    """Return the graph in int8, with ranges that suit `planes`. It takes them channels last."""
    rewrite = _Int8(folded(model))
    if not rewrite.tower:
        raise ValueError("int8 speeds up convolutions, and it has none")
    names = rewrite.to_sample()
    sample = dict(zip(names, Session(rewrite.old.model(names))(planes), strict=True))
    if not all(np.isfinite(sample[name]).all() for name in names if name in rewrite.tower):
        raise ValueError("its activations are not finite")
    return rewrite.run(sample | {"planes": planes})


class _Int8(Rewrite):
    def __init__(self, old: Graph) -> None:
        super().__init__(old)
        self.sample: Mapping[str, Array] = {}
        self.tower = set[str]()
        """What the convolutions give, but for the 1x1 ones that end a head."""
        feeds_a_convolution = set[str]()
        for node in reversed(old.nodes):
            inner = bool(feeds_a_convolution.intersection(node.output))
            if inner or is_convolution(old, node):
                feeds_a_convolution.update(reads(node))
            if is_convolution(old, node) and (inner or not self._is_pointwise(node)):
                self.tower.add(self._result(node))

    def to_sample(self) -> list[str]:
        """Name the tensors that may need a code."""
        names = set[str]()
        for node in self.old.nodes:
            if node.op_type in ("Conv", "Add", "BatchNormalization"):
                names.update([node.input[0], self._result(node)])
        return sorted(names - {"planes", *self.old.constants})

    def run(self, sample: Mapping[str, Array]) -> Graph:
        """Return the new graph. `sample` has the planes and `to_sample`, on typical positions."""
        self.sample = sample
        return self.rewritten()

    def _write(self, node: NodeProto) -> None:
        coded = self.new.codeds
        if is_convolution(self.old, node) and self._result(node) in self.tower:
            self._convolution(node, *layer(self.old, node), attributes(node))
        elif (norm := batch_norm(self.old, node)) and node.input[0] in coded:
            scale, shift = norm
            self._convolution(node, scale[:, None, None, None], shift, {"group": len(scale)})
        elif node.op_type == "Add" and all(name in coded for name in node.input):
            self._sum(node)
        else:
            super()._write(node)

    def _convolution(
        self, node: NodeProto, weight: Array, bias: Array, how: dict[str, Any]
    ) -> None:
        inputs, out = self.sample[node.input[0]], self._result(node)
        source, code = self.new.coded(node.input[0], inputs)
        *weights, shift = coded_layer(weight, bias, inputs, code)
        own = self._code(out)
        operands = source, *code, *weights, *own, shift
        levels = self.new.add("QLinearConv", *operands, domain=MICROSOFT, channels_last=1, **how)
        self.new.codeds[out] = levels, own

    def _sum(self, node: NodeProto) -> None:
        (x, x_code), (y, y_code) = (self.new.codeds[name] for name in node.input)
        out = self._result(node)
        own = self._code(out)
        levels = self.new.add("QLinearAdd", x, *x_code, y, *y_code, *own, domain=MICROSOFT)
        self.new.codeds[out] = levels, own

    def _code(self, name: str) -> Code:
        """A block's ReLU hides whatever its branch takes away beyond the block's largest input."""
        low, reader = self.sample[name].min(), self.only_reader.get(name)
        if reader and reader.op_type == "Add" and self._result(reader) != reader.output[0]:
            skip = next(other for other in reader.input if other != name)
            if skip in self.new.codeds:
                low = max(low, -self.sample[skip].max())
        return Code.spanning(low, self.sample[name].max())
