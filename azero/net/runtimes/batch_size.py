"""Repair a trace that has frozen the batch size, as `x.reshape(len(x), -1)` does."""

import numpy as np
import onnx
from onnx import NodeProto, numpy_helper

from azero.base.arrays import Array
from azero.net.runtimes.graph import Graph


def with_free_batch(of_two: onnx.ModelProto, of_three: onnx.ModelProto) -> onnx.ModelProto:
    """Take a module's traces on two and on three positions, and return one for any number.

    Each whole number that differs between them is computed from the batch size instead. That is a
    guess, which the caller must check.
    """
    if len(of_two.graph.node) != len(of_three.graph.node):
        return of_two
    graph = Graph({})
    graph.mark = "batch/"
    batch = graph.add("Gather", graph.add("Shape", "planes"), np.int64(0))
    for node, twin in zip(of_two.graph.node, of_three.graph.node, strict=True):
        two, three = _whole_numbers(node), _whole_numbers(twin)
        if two is None or three is None or two.shape != three.shape or (two == three).all():
            graph.nodes.append(node)
        else:
            slope = three - two
            graph.add("Add", graph.add("Mul", batch, slope), two - 2 * slope, out=node.output[0])
    model = onnx.ModelProto()
    model.CopyFrom(of_two)
    del model.graph.node[:]
    model.graph.node.extend(graph.nodes)
    model.graph.initializer.extend(
        numpy_helper.from_array(v, k) for k, v in graph.constants.items()
    )
    return model


def _whole_numbers(node: NodeProto) -> Array | None:
    if node.op_type == "Constant" and node.attribute[0].t.data_type == onnx.TensorProto.INT64:
        return numpy_helper.to_array(node.attribute[0].t)
    return None
