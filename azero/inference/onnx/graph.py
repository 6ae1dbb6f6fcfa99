"""ONNX graphs: put weights into a trace, simplify the result, and run it on one CPU thread.

A *trace* is a graph without weights. Its inputs are `planes`, and each entry of the module's
`state_dict` with WEIGHT before its name. Its outputs are those that a player uses.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from azero.base.arrays import Array
from azero.inference.evaluator import Outputs
from azero.net.checkpoint import require_shapes
from azero.net.move_ends import ENDS

# Unless this is set before it loads, ONNX Runtime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime  # type: ignore[import-untyped]


class Session:
    """A graph with its weights, ready to run."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.inputs = [port.name for port in model.graph.input]
        self.outputs = [port.name for port in model.graph.output]

    def __call__(self, *inputs: Array) -> Outputs:
        arrays = map(np.ascontiguousarray, inputs)
        results = self._session.run(None, dict(zip(self.inputs, arrays, strict=True)))
        return dict(zip(self.outputs, results, strict=True))

    @cached_property
    def _session(self) -> Any:
        """Many a graph is only a step towards another, and never runs."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # processes share the cores, and results ignore them
        options.log_severity_level = 4  # errors are raised, so they need no log
        # Else it converts the tower's 8 bits anew for each head.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        content = self.model.SerializeToString()
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


WEIGHT = "network."
OUTPUTS = {
    "logits": ("batch", "actions"),
    "value": ("batch",),
    ENDS: ("batch", "height", "width", "numbers"),
    "score": ("batch",),
    "ownership": ("batch", "height", "width"),
    "others": ("batch", "other_seats"),
}
"""With their axes. Only some games have more than the first two."""
OPSET = 17
MICROSOFT = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
_IR_VERSION = 8
_FLOAT = onnx.TensorProto.FLOAT


class UntraceableError(Exception):
    """No graph computes what a module does. The message says why."""


def with_weights(trace: onnx.ModelProto, weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Return the graph from `planes` to `logits` and `value` that has these weights."""
    ports = trace.graph.input[1:]
    slots = {port.name.removeprefix(WEIGHT): port.type.tensor_type for port in ports}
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


def scale_outputs(model: onnx.ModelProto, names: Sequence[str], factor: float) -> None:
    """Multiply those of some outputs that a graph has."""
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array(factor, np.float32), "scale"))
    for name in [port.name for port in graph.output if port.name in names]:
        share = f"{name}_share"
        for node in graph.node:
            node.input[:] = [share if one == name else one for one in node.input]
            node.output[:] = [share if one == name else one for one in node.output]
        graph.node.append(helper.make_node("Mul", [share, "scale"], [name]))


def reads(node: NodeProto) -> Iterator[str]:
    """Yield the tensors that a node reads, also within its branches or its loop."""
    yield from filter(None, node.input)
    for field in node.attribute:
        for inner in field.g.node:
            yield from reads(inner)


def attributes(node: NodeProto) -> dict[str, Any]:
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
        names = [one if isinstance(one, str) else self.constant(one) for one in inputs]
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
        needed = {port.name for port in ports}
        nodes = []
        for node in reversed(self.nodes):
            if needed.intersection(node.output).difference(known):
                needed.update(reads(node))
                nodes.append(node)
        used = [name for name in self.constants if name in needed]
        constants = [numpy_helper.from_array(self.constants[name], name) for name in used]
        inputs = [
            helper.make_tensor_value_info(name, kind if name in known else _FLOAT, [None] * 4)
            for name in (self.input, *known)
            if name in needed
        ]
        graph = helper.make_graph(nodes[::-1], "azero", inputs, ports, constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def folded(model: onnx.ModelProto) -> Graph:
    """Return an equal graph, with constants worked out, and batch norms within convolutions."""
    graph = _with_constants_computed(model)
    only_reader = graph.only_readers()
    nodes = graph.nodes
    graph.nodes = []
    absorbed = set()
    for node in nodes:
        if node.output[0] in absorbed:
            continue
        if not is_convolution(graph, node):
            graph.nodes.append(node)
            continue
        weight, bias = layer(graph, node)
        out = node.output[0]
        while out in only_reader and (affine := _affine(graph, only_reader[out], len(bias))):
            scale, shift = affine
            weight = weight * scale[:, None, None, None]
            bias = bias * scale + shift
            out = only_reader[out].output[0]
            absorbed.add(out)
        inputs = [node.input[0], graph.constant(weight), graph.constant(bias)]
        graph.nodes.append(helper.make_node("Conv", inputs, [out], **attributes(node)))
    return graph


def is_convolution(graph: Graph, node: NodeProto) -> bool:
    """Tell whether a node is a convolution over the board, with fixed fp32 weights."""
    if node.op_type != "Conv" or not all(name in graph.constants for name in node.input[1:]):
        return False
    weight = graph.constants[node.input[1]]
    return weight.ndim == 4 and weight.dtype == np.float32


def layer(graph: Graph, convolution: NodeProto) -> tuple[Array, Array]:
    weight, *bias = (graph.constants[name] for name in convolution.input[1:])
    return weight, bias[0] if bias else np.zeros(len(weight), np.float32)


def batch_norm(graph: Graph, node: NodeProto) -> tuple[Array, Array] | None:
    """Return each channel's scale and shift, if the node is a batch norm with fixed statistics."""
    fixed = all(name in graph.constants for name in node.input[1:]) and len(node.output) == 1
    if node.op_type != "BatchNormalization" or not fixed:
        return None
    gain, bias, mean, variance = (graph.constants[name] for name in node.input[1:])
    scale = gain / np.sqrt(variance + attributes(node).get("epsilon", 1e-5))
    return scale, bias - mean * scale


def _affine(graph: Graph, node: NodeProto, channels: int) -> tuple[Array, Array] | None:
    """Return each channel's scale and shift, if that is all that the node does."""
    if node.op_type not in ("Add", "Mul"):
        return batch_norm(graph, node)
    known = [graph.constants[name] for name in node.input if name in graph.constants]
    if not known or (known[0].size > 1 and known[0].shape[-3:] != (channels, 1, 1)):
        return None
    ones = np.ones(channels, np.float32)
    each = known[0].ravel() * ones
    return (each, 0 * ones) if node.op_type == "Mul" else (ones, each)


def _with_constants_computed(model: onnx.ModelProto) -> Graph:
    """Run the nodes that do not depend on the planes, such as those of a weight norm."""
    graph = Graph({one.name: numpy_helper.to_array(one) for one in model.graph.initializer})
    varying = {"planes"}
    fixed = []
    for node in model.graph.node:
        if varying.intersection(reads(node)):
            varying.update(node.output)
            graph.nodes.append(node)
        elif node.op_type == "Constant" and node.attribute[0].name == "value":
            graph.constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        else:
            fixed.append(node)
    if names := [name for node in fixed for name in node.output]:
        graph.constants |= Session(Graph(graph.constants, fixed).model(names))()
    return graph


def keeps_the_board(convolution: NodeProto) -> bool:
    """Tell whether a convolution pads by 1, and has no stride, dilation or groups."""
    plain = {"group": 1, "pads": [1, 1, 1, 1], "strides": [1, 1], "dilations": [1, 1]}
    return all(attributes(convolution).get(key) == usual for key, usual in plain.items())
