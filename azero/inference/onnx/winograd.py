"""A pass that hands any graph's 3x3 convolutions to azero's own kernels, still in fp32.

ONNX Runtime runs what lies between them, and the heads.
"""

import onnx
from onnx import NodeProto

from azero.base.arrays import Array
from azero.inference.kernels.tiling import Tiling
from azero.inference.kernels.winograd import Convolution, suits
from azero.inference.onnx.graph import (
    Graph,
    attributes,
    folded,
    is_convolution,
    keeps_the_board,
    layer,
)
from azero.inference.onnx.rewrite import Rewrite, Stage, StagedSession

_LAYER = "Winograd"
"""Its inputs are the weight, the bias, the boards, and any skip to add to their convolution."""


class WinogradSession(StagedSession):
    """Runs a graph on planes that have their channels last. ValueError: no layer would gain."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = _Winograd(folded(model)).rewritten()
        nodes = [node for node in graph.nodes if node.op_type == _LAYER]
        if not nodes:
            raise ValueError("it has no 3x3 convolution whose channels are a multiple of 8")
        layers = {node.output[0]: _stage(graph, node) for node in nodes}
        super().__init__(graph, layers, [port.name for port in model.graph.output])


def _stage(graph: Graph, node: NodeProto) -> Stage:
    weight, bias, *inputs = node.input
    relu = bool(attributes(node)["relu"])
    return Stage(_Layer(graph.constants[weight], graph.constants[bias], relu), inputs)


class _Layer:
    """Transforms its weights once it sees the size of its boards, which a network may pool."""

    def __init__(self, weight: Array, bias: Array, relu: bool) -> None:
        self._weight = weight
        self._bias = bias
        self._relu = relu
        self._convolution: Convolution | None = None

    def __call__(self, boards: Array, skip: Array | None = None) -> Array:
        if self._convolution is None:
            self._convolution = Convolution(self._weight, self._bias, Tiling.of(*boards.shape[1:3]))
        return self._convolution(boards, skip, self._relu)


class _Winograd(Rewrite):
    def __init__(self, old: Graph) -> None:
        super().__init__(old)
        self._waiting: dict[str, NodeProto] = {}
        """Convolutions by the sum that follows them. They wait until its other part is known."""

    def _write(self, node: NodeProto) -> None:
        out = node.output[0]
        reader = self.only_reader.get(node.output[0])
        if convolution := self._waiting.get(out):
            skip = next(name for name in node.input if name != convolution.output[0])
            self._layer(convolution, node, skip)
        elif not self._suits(node):
            super()._write(node)
        elif reader and self._is_free_sum(reader):
            self._waiting[reader.output[0]] = node
        else:
            self._layer(node, node)

    def _layer(self, convolution: NodeProto, last: NodeProto, *skip: str) -> None:
        boards = map(self.new.last, (convolution.input[0], *skip))
        out = self._result(last)
        operands = *layer(self.old, convolution), *boards
        has_relu = out != last.output[0]
        self.new.channels_last[out] = self.new.add(_LAYER, *operands, relu=int(has_relu))

    def _suits(self, node: NodeProto) -> bool:
        if not is_convolution(self.old, node) or not suits(layer(self.old, node)[0].shape):
            return False
        return keeps_the_board(node)

    def _is_free_sum(self, node: NodeProto) -> bool:
        varies = not any(name in self.old.constants for name in node.input)
        return node.op_type == "Add" and varies and node.output[0] not in self._waiting
