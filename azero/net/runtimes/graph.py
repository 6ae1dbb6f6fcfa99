"""ONNX graphs: a trace with its weights put in, and a form that is easy to rewrite.

A *trace* is a graph without weights. Its inputs are `planes`, and each entry of the module's
`state_dict` with WEIGHT before its name. Its outputs are `logits` and `value`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from azero.base.arrays import Array
from azero.net.checkpoint import require_shapes

WEIGHT = "network."
OUTPUTS = {
    "logits": ("batch", "actions"),
    "value": ("batch",),
    "score": ("batch",),
    "ownership": ("batch", "height", "width"),
    "others": ("batch", "seats"),
}
"""In their order, with their axes. Only some games have more than the first two."""
OPSET = 17
MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
_IR_VERSION = 8
_FLOAT = onnx.TensorProto.FLOAT


class UntraceableError(Exception):
    """No graph computes what a module does. The message says why."""


def with_weights(trace: onnx.ModelProto, weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Return the graph from `planes` to `logits` and `value` that has these weights."""
    slots = {
        port.name.removeprefix(WEIGHT): port.type.tensor_type for port in trace.graph.input[1:]
    }
    shapes = {name: tuple(d.dim_value for d in slot.shape.dim) for name, slot in slots.items()}
    require_shapes(weights, shapes)
    model = onnx.ModelProto()
    model.CopyFrom(trace)
    del model.graph.input[1:]
    used = {name for node in trace.graph.node for name in reads(node)}
    for name, slot in slots.items():
        if WEIGHT + name in used:
            array = np.asarray(weights[name], helper.tensor_dtype_to_np_dtype(slot.elem_type))
            model.graph.initializer.append(numpy_helper.from_array(array, WEIGHT + name))
    return model


def reads(node: NodeProto) -> Iterator[str]:
    """Yield the tensors that a node reads, also within its branches or its loop."""
    yield from filter(None, node.input)
    for field in node.attribute:
        for inner in field.g.node:
            yield from reads(inner)


def attributes(node: NodeProto) -> dict[str, Any]:
    """Return a node's attributes, by name."""
    return {field.name: helper.get_attribute_value(field) for field in node.attribute}


class Graph:
    """Nodes in the order in which they run, and the constants that they read."""

    input = "planes"
    mark = "#"
    """Starts the names of new tensors, and keeps them apart from those of an earlier rewrite."""

    def __init__(self, constants: Mapping[str, Array], nodes: Iterable[NodeProto] = ()) -> None:
        self.constants, self.nodes = dict(constants), list(nodes)

    def add(self, op: str, *inputs: Any, out: str | None = None, **fields: Any) -> str:
        """Append a node, and return its output's name. An input that is no name is a constant."""
        names = [own if isinstance(own, str) else self.constant(own) for own in inputs]
        out = out or f"{self.mark}{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [out], **fields))
        return out

    def constant(self, value: Any) -> str:
        """Store a constant, and return its name."""
        name = f"{self.mark}constant{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name

    def only_readers(self) -> dict[str, NodeProto]:
        """Map each inner tensor that just one node reads to that node."""
        readers = defaultdict(list)
        for node in self.nodes:
            for name in reads(node):
                readers[name].append(node)
        return {k: nodes[0] for k, nodes in readers.items() if len(nodes) == 1 and k not in OUTPUTS}

    def model(
        self, outputs: Iterable[str], known: Sequence[str] = (), kind: int = _FLOAT
    ) -> onnx.ModelProto:
        """Return the part of the graph that computes `outputs`.

        Its inputs are those that it needs of the graph's own, and of the `known` boards,
        whose numbers are of this `kind`.
        """
        ports = [onnx.ValueInfoProto(name=name) for name in outputs]
        needed, nodes = {port.name for port in ports}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output).difference(known):
                needed.update(reads(node))
                nodes.append(node)
        constants = [
            numpy_helper.from_array(v, k) for k, v in self.constants.items() if k in needed
        ]
        inputs = [
            helper.make_tensor_value_info(name, kind if name in known else _FLOAT, [None] * 4)
            for name in (self.input, *known)
            if name in needed
        ]
        graph = helper.make_graph(nodes[::-1], "azero", inputs, ports, constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
