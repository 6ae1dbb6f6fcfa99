"""Hand an int8 graph's 3x3 convolutions, with the sums after them, to azero's own kernel."""

from collections.abc import Sequence

import onnx
from onnx import NodeProto

from azero.net.runtimes.folding import keeps_the_board
from azero.net.runtimes.graph import Graph
from azero.net.runtimes.session import Session
from azero.net.runtimes.stages import Stage, StagedSession
from azero.net.vnni import Convolution, suits


def vnni_session(graph: Graph, outputs: Sequence[str]) -> Session | StagedSession:
    """Return a session in which ONNX Runtime runs only what the kernel cannot.

    Stages pass on 8 bits alone. So it runs all of a tower whose shortcuts stay in fp32.
    """
    layers, earlier, only_reader = {}, set[str](), graph.only_readers()
    for node in graph.nodes:
        if node.op_type == "QLinearConv" and _suits(graph, node):
            out, after = node.output[0], only_reader.get(node.output[0])
            has_relu = graph.constants[node.input[7]] == 0  # its lowest level does a ReLU's work
            is_summed = after and after.op_type == "QLinearAdd" and not has_relu
            if after and is_summed and _skip(after, out)[0] in earlier:
                layers[after.output[0]] = _stage(graph, node, after.input[6:], _skip(after, out))
            else:
                layers[out] = _stage(graph, node, node.input[6:8])
        earlier.update(node.output)
    staged = StagedSession(graph, layers, outputs, onnx.TensorProto.UINT8)
    return Session(graph.model(outputs)) if staged.repeats_work else staged


def _suits(graph: Graph, node: NodeProto) -> bool:
    """The kernel leaves the padding out, so level 0 must stand for 0, as it does after a ReLU."""
    zero, weight = (graph.constants[name] for name in node.input[2:4])
    return zero == 0 and suits(weight.shape) and keeps_the_board(node)


def _skip(total: NodeProto, branch: str) -> Sequence[str]:
    """Name the other part of a sum, its step and its zero."""
    return total.input[3:6] if total.input[0] == branch else total.input[:3]


def _stage(graph: Graph, node: NodeProto, code: Sequence[str], skip: Sequence[str] = ()) -> Stage:
    """Work out what turns the kernel's sums, and the skip's levels, into levels of `code`."""
    step, _, weight, scales, *_, bias = (graph.constants[name] for name in node.input[1:])
    out_step, out_zero = (graph.constants[name] for name in code)
    factors = step * scales / out_step
    offsets, skip_factor = bias * factors + out_zero, 0.0
    if skip:
        skip_factor = float(graph.constants[skip[1]] / out_step)
        offsets -= graph.constants[skip[2]] * skip_factor
    return Stage(Convolution(weight, factors, offsets, skip_factor), [node.input[0], *skip[:1]])
