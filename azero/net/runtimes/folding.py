"""Simplify a graph whose weights are known, so that each layer of a tower is one convolution."""

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from azero.base.arrays import Array
from azero.net.runtimes.graph import Graph, attributes, reads
from azero.net.runtimes.session import Session


def folded(model: onnx.ModelProto) -> Graph:
    """Return an equal graph, with constants worked out, and batch norms within convolutions."""
    graph = _with_constants_computed(model)
    only_reader, nodes = graph.only_readers(), graph.nodes
    graph.nodes = []
    absorbed = set()
    for node in nodes:
        if node.output[0] in absorbed:
            continue
        if not is_convolution(graph, node):
            graph.nodes.append(node)
            continue
        (weight, bias), out = layer(graph, node), node.output[0]
        while out in only_reader and (affine := _affine(graph, only_reader[out], len(bias))):
            scale, shift = affine
            weight, bias = weight * scale[:, None, None, None], bias * scale + shift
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
    """Return a convolution's weight and bias."""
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
    graph = Graph({own.name: numpy_helper.to_array(own) for own in model.graph.initializer})
    varying, fixed = {"planes"}, []
    for node in model.graph.node:
        if varying.intersection(reads(node)):
            varying.update(node.output)
            graph.nodes.append(node)
        elif node.op_type == "Constant" and node.attribute[0].name == "value":
            graph.constants[node.output[0]] = numpy_helper.to_array(node.attribute[0].t)
        else:
            fixed.append(node)
    if names := [name for node in fixed for name in node.output]:
        values = Session(Graph(graph.constants, fixed).model(names))()
        graph.constants.update(zip(names, values, strict=True))
    return graph


def keeps_the_board(convolution: NodeProto) -> bool:
    """Tell whether a convolution pads by 1, and has no stride, dilation or groups."""
    plain = {"group": 1, "pads": [1, 1, 1, 1], "strides": [1, 1], "dilations": [1, 1]}
    return all(attributes(convolution).get(key) == usual for key, usual in plain.items())
