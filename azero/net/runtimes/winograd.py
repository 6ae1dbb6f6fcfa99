"""A pass that hands any graph's 3x3 convolutions to azero's own kernels, still in fp32.

ONNX Runtime runs what lies between them, and the heads.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import onnx
from onnx import NodeProto

from azero.base.arrays import Array
from azero.net.runtimes.folding import folded, is_convolution, layer
from azero.net.runtimes.graph import Graph, attributes
from azero.net.runtimes.rewrite import Rewrite
from azero.net.runtimes.session import Session
from azero.net.winograd.convolution import Convolution, suits
from azero.net.winograd.tiling import Tiling

_LAYER = "Winograd"
"""Its inputs are the weight, the bias, the boards, and any skip to add to their convolution."""
_PLAIN = {"group": 1, "pads": [1, 1, 1, 1], "strides": [1, 1], "dilations": [1, 1]}


class _Stage(NamedTuple):
    run: Callable[..., Array]
    inputs: list[str]
    output: str


class WinogradSession:
    """Runs a graph on planes that have their channels last. ValueError: no layer would gain."""

    def __init__(self, model: onnx.ModelProto) -> None:
        graph = _Winograd(folded(model)).rewritten()
        self._input, self._stages = graph.input, list[_Stage]()
        for node in graph.nodes:
            if node.op_type == _LAYER:
                self._add_layer(graph, node)
        if not self._stages:
            raise ValueError("it has no 3x3 convolution whose channels are a multiple of 8")
        self._heads = Session(graph.model([port.name for port in model.graph.output], self._known))
        self._last_reader = {name: stage for stage in self._stages for name in stage.inputs}

    def __call__(self, planes: Array) -> list[Any]:
        """Return the graph's outputs, in their order."""
        boards = {self._input: planes}
        for stage in self._stages:
            boards[stage.output] = stage.run(*[boards[name] for name in stage.inputs])
            for name in stage.inputs:  # memory that is used again soon is still in the cache
                if self._last_reader[name] is stage and name not in self._heads.inputs:
                    boards.pop(name, None)
        return self._heads(*[boards[name] for name in self._heads.inputs])

    @property
    def _known(self) -> list[str]:
        return [stage.output for stage in self._stages]

    def _add_layer(self, graph: Graph, node: NodeProto) -> None:
        weight, bias, *inputs = node.input
        for name in inputs:
            if name != self._input and name not in self._known:
                session = Session(graph.model([name], self._known))
                self._stages.append(_Stage(partial(_only_output, session), session.inputs, name))
        relu = bool(attributes(node)["relu"])
        run = _Layer(graph.constants[weight], graph.constants[bias], relu)
        self._stages.append(_Stage(run, inputs, node.output[0]))


def _only_output(session: Session, *inputs: Array) -> Any:
    return session(*inputs)[0]


class _Layer:
    """Transforms its weights once it sees the size of its boards, which a network may pool."""

    def __init__(self, weight: Array, bias: Array, relu: bool) -> None:
        self._weight, self._bias, self._relu = weight, bias, relu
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
        out, reader = node.output[0], self.only_reader.get(node.output[0])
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
        boards, out = map(self.new.last, (convolution.input[0], *skip)), self._result(last)
        operands = *layer(self.old, convolution), *boards
        self.new.lasts[out] = self.new.add(_LAYER, *operands, relu=int(out != last.output[0]))

    def _suits(self, node: NodeProto) -> bool:
        if not is_convolution(self.old, node) or not suits(layer(self.old, node)[0].shape):
            return False
        return all(attributes(node).get(key) == usual for key, usual in _PLAIN.items())

    def _is_free_sum(self, node: NodeProto) -> bool:
        varies = not any(name in self.old.constants for name in node.input)
        return node.op_type == "Add" and varies and node.output[0] not in self._waiting
