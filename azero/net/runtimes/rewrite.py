"""What the passes over a graph share: keep the channels last, as quick convolutions leave them."""

import numpy as np
from onnx import NodeProto

from azero.net.runtimes.folding import is_convolution, layer
from azero.net.runtimes.graph import Graph, attributes, reads
from azero.net.runtimes.layouts import Layouts

_CELL_BY_CELL = {"Add", "Sub", "Mul", "Div", "Clip", "Erf", "Sigmoid", "Softplus", "Tanh"}
_CELL_BY_CELL |= {"Relu", "LeakyRelu", "Elu", "Selu", "HardSigmoid", "HardSwish", "Identity"}
_GLOBAL_POOLS = {"GlobalAveragePool": "ReduceMean", "GlobalMaxPool": "ReduceMax"}


class Rewrite:
    """Goes through the old graph's nodes, and writes each to the new one in its fastest form."""

    def __init__(self, old: Graph) -> None:
        self.old, self.new = old, Layouts(old.constants)
        self.only_reader = old.only_readers()

    def rewritten(self) -> Graph:
        """Return the new graph."""
        for node in self.old.nodes:
            if not self.new.is_last(node.output[0]):  # or an earlier node has taken it in
                self._write(node)
        return self.new

    def _write(self, node: NodeProto) -> None:
        """A pass takes the nodes that it speeds up, and leaves the others to this."""
        new, op = self.new, node.op_type
        varying = [name for name in reads(node) if name not in self.old.constants]
        if not all(map(new.is_last, varying)):
            new.copy(node)
        elif is_convolution(self.old, node) and self._is_pointwise(node):
            self._pointwise(node)
        elif op in _CELL_BY_CELL and self._has_only_scalar_constants(node):
            inputs = [new.last(name) if name in varying else name for name in node.input]
            new.lasts[node.output[0]] = new.add(op, *inputs, **attributes(node))
        elif op in _GLOBAL_POOLS:
            self._pool(node, _GLOBAL_POOLS[op], keepdims=1)
        elif op in _GLOBAL_POOLS.values() and _spans_the_board(node):
            self._pool(node, op, attributes(node).get("keepdims", 1))
        else:
            new.copy(node)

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
        """Name a node's output, or that of a ReLU after it, which a pass gets for free."""
        reader = self.only_reader.get(node.output[0])
        return reader.output[0] if reader and reader.op_type == "Relu" else node.output[0]

    def _is_pointwise(self, node: NodeProto) -> bool:
        how, kernel = attributes(node), layer(self.old, node)[0].shape[2:]
        plain = how.get("group", 1) == 1 and max(how.get("strides", [1])) == 1
        return kernel == (1, 1) and plain and not any(how.get("pads", []))

    def _has_only_scalar_constants(self, node: NodeProto) -> bool:
        return all(np.size(self.old.constants.get(name, 0)) == 1 for name in node.input)


def _spans_the_board(reduction: NodeProto) -> bool:
    return sorted(axis % 4 for axis in attributes(reduction).get("axes", [])) == [2, 3]
