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
from azero.net.runtimes.layouts import Layouts
from azero.net.runtimes.session import Session

_CELL_BY_CELL = {"Add", "Sub", "Mul", "Div", "Clip", "Erf", "Sigmoid", "Softplus", "Tanh"}
_CELL_BY_CELL |= {"Relu", "LeakyRelu", "Elu", "Selu", "HardSigmoid", "HardSwish", "Identity"}
_GLOBAL_POOLS = {"GlobalAveragePool": "ReduceMean", "GlobalMaxPool": "ReduceMax"}


def quantized(model: onnx.ModelProto, planes: Array) -> Session:
    """Return the graph in int8, with ranges that suit `planes`. It takes them channels last."""
    rewrite = _Rewrite(folded(model))
    if not rewrite.tower:
        raise ValueError("int8 speeds up convolutions, and it has none")
    names = rewrite.to_sample()
    sample = dict(zip(names, Session(rewrite.old.model(names))(planes), strict=True))
    if not all(np.isfinite(sample[name]).all() for name in names if name in rewrite.tower):
        raise ValueError("its activations are not finite")
    outputs = [port.name for port in model.graph.output]
    return Session(rewrite.run(sample | {"planes": planes}).model(outputs))


class _Rewrite:
    """Goes through the old graph's nodes, and writes each to the new one in its fastest form."""

    def __init__(self, old: Graph) -> None:
        self.old, self.new = old, Layouts(old.constants)
        self.only_reader = old.only_readers()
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
        for node in self.old.nodes:
            if node.output[0] not in self.new.codeds:  # or it is a ReLU that a code has taken in
                self._write(node)
        return self.new

    def _write(self, node: NodeProto) -> None:
        new, op = self.new, node.op_type
        varying = [name for name in reads(node) if name not in self.old.constants]
        if is_convolution(self.old, node) and self._result(node) in self.tower:
            self._convolution(node, *layer(self.old, node), attributes(node))
        elif not all(map(new.is_last, varying)):
            new.copy(node)
        elif is_convolution(self.old, node):
            self._pointwise(node)
        elif (norm := batch_norm(self.old, node)) and node.input[0] in new.codeds:
            scale, shift = norm
            self._convolution(node, scale[:, None, None, None], shift, {"group": len(scale)})
        elif op == "Add" and all(name in new.codeds for name in node.input):
            self._sum(node)
        elif op in _CELL_BY_CELL and self._has_only_scalar_constants(node):
            inputs = [new.last(name) if name in varying else name for name in node.input]
            new.lasts[node.output[0]] = new.add(op, *inputs, **attributes(node))
        elif op in _GLOBAL_POOLS:
            self._pool(node, _GLOBAL_POOLS[op], keepdims=1)
        elif op in _GLOBAL_POOLS.values() and _spans_the_board(node):
            self._pool(node, op, attributes(node).get("keepdims", 1))
        else:
            new.copy(node)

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

    def _pointwise(self, node: NodeProto) -> None:
        weight, bias = layer(self.old, node)
        product = self.new.add("MatMul", self.new.last(node.input[0]), weight[:, :, 0, 0].T)
        plain = self.new.add("Transpose", product, perm=[0, 3, 1, 2])
        self.new.add("Add", plain, bias[:, None, None], out=node.output[0])

    def _pool(self, node: NodeProto, op: str, keepdims: int) -> None:
        out, cells = node.output[0], self.new.last(node.input[0])
        if keepdims:
            self.new.lasts[out] = self.new.add(op, cells, axes=[1, 2], keepdims=1)
        else:
            self.new.add(op, cells, out=out, axes=[1, 2], keepdims=0)

    def _result(self, node: NodeProto) -> str:
        """Name a node's output, or that of a ReLU after it, which is free: its code starts at 0."""
        reader = self.only_reader.get(node.output[0])
        return reader.output[0] if reader and reader.op_type == "Relu" else node.output[0]

    def _code(self, name: str) -> Code:
        """A block's ReLU hides whatever its branch takes away beyond the block's largest input."""
        low, reader = self.sample[name].min(), self.only_reader.get(name)
        if reader and reader.op_type == "Add" and self._result(reader) != reader.output[0]:
            skip = next(other for other in reader.input if other != name)
            if skip in self.new.codeds:
                low = max(low, -self.sample[skip].max())
        return Code.spanning(low, self.sample[name].max())

    def _is_pointwise(self, node: NodeProto) -> bool:
        how, kernel = attributes(node), layer(self.old, node)[0].shape[2:]
        plain = how.get("group", 1) == 1 and max(how.get("strides", [1])) == 1
        return kernel == (1, 1) and plain and not any(how.get("pads", []))

    def _has_only_scalar_constants(self, node: NodeProto) -> bool:
        return all(np.size(self.old.constants.get(name, 0)) == 1 for name in node.input)


def _spans_the_board(reduction: NodeProto) -> bool:
    return sorted(axis % 4 for axis in attributes(reduction).get("axes", [])) == [2, 3]
