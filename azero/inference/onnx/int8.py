"""A pass that moves any graph's convolutions, and the sums between them, to 8 bits.

All else stays fp32: the heads, and whatever this pass does not know. So the result always computes
the same function, but for rounding.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto

from azero.base.arrays import Array
from azero.inference.evaluator import Outputs
from azero.inference.kernels.vnni import Convolution, Tower, suits
from azero.inference.onnx.graph import (
    MICROSOFT,
    Graph,
    Session,
    attributes,
    batch_norm,
    folded,
    is_convolution,
    keeps_the_board,
    layer,
    reads,
)
from azero.inference.onnx.rewrite import (
    Quantisation,
    Rewrite,
    Stage,
    StagedSession,
    quantised_layer,
)


def to_int8(model: onnx.ModelProto, planes: Array, held_out: int = 0) -> tuple[Graph, Outputs]:
    """Return the graph in int8, with ranges that suit `planes`. It takes them channels last.

    The first `held_out` positions set no range. Also return their outputs in fp32.
    """
    rewrite = _Int8(folded(model))
    if not rewrite.tower:
        raise ValueError("int8 speeds up convolutions, and it has none")
    names = rewrite.to_sample()
    outputs = [port.name for port in model.graph.output]
    tensors = Session(rewrite.old.model(dict.fromkeys(names + outputs)))(planes)
    tensors["planes"] = planes
    sample = {name: _last_rows(tensors[name], len(planes), held_out) for name in [*names, "planes"]}
    if not all(np.isfinite(sample[name]).all() for name in names if name in rewrite.tower):
        raise ValueError("its activations are not finite")
    return rewrite.run(sample), {name: tensors[name][:held_out] for name in outputs}


def _last_rows(tensor: Array, positions: int, held_out: int) -> Array:
    """Within a network, the first axis need not go by position."""
    return tensor[held_out:] if tensor.shape[:1] == (positions,) else tensor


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
        """Name the tensors that may need a quantisation."""
        names = set[str]()
        for node in self.old.nodes:
            if node.op_type in ("Conv", "Add", "BatchNormalization"):
                names.update([node.input[0], self._result(node)])
        return sorted(names - {"planes", *self.old.constants})

    def run(self, sample: Mapping[str, Array]) -> Graph:
        """Return the new graph. `sample` has the planes and `to_sample`, from the calibration."""
        self.sample = sample
        return self.rewritten()

    def _write(self, node: NodeProto) -> None:
        if is_convolution(self.old, node) and self._result(node) in self.tower:
            self._convolution(node, *layer(self.old, node), attributes(node))
        elif (norm := batch_norm(self.old, node)) and node.input[0] in self.new.quantised:
            scale, shift = norm
            self._convolution(node, scale[:, None, None, None], shift, {"group": len(scale)})
        elif node.op_type == "Add" and all(name in self.new.quantised for name in node.input):
            self._sum(node)
        else:
            super()._write(node)

    def _convolution(self, node: NodeProto, weight: Array, bias: Array, how: Any) -> None:
        inputs = self.sample[node.input[0]]
        out = self._result(node)
        source, quantisation = self.new.in_8_bits(node.input[0], inputs)
        *weights, shift = quantised_layer(weight, bias, inputs, quantisation)
        target = self._quantisation(out)
        operands = source, *quantisation, *weights, *target, shift
        levels = self.new.add("QLinearConv", *operands, domain=MICROSOFT, channels_last=1, **how)
        self.new.quantised[out] = levels, target

    def _sum(self, node: NodeProto) -> None:
        (x, x_scale), (y, y_scale) = (self.new.quantised[name] for name in node.input)
        out = self._result(node)
        target = self._quantisation(out)
        levels = self.new.add("QLinearAdd", x, *x_scale, y, *y_scale, *target, domain=MICROSOFT)
        self.new.quantised[out] = levels, target

    def _quantisation(self, name: str) -> Quantisation:
        """A block's ReLU hides whatever its branch takes away beyond the block's largest input."""
        low = self.sample[name].min()
        reader = self.only_reader.get(name)
        if reader and reader.op_type == "Add" and self._result(reader) != reader.output[0]:
            skip = next(other for other in reader.input if other != name)
            if skip in self.new.quantised:
                low = max(low, -self.sample[skip].max())
        return Quantisation.spanning(low, self.sample[name].max())


def vnni_session(graph: Graph, outputs: Sequence[str]) -> Session | StagedSession:
    """Return a session in which ONNX Runtime runs only what the kernel cannot.

    Stages pass on 8 bits alone. So it runs all of a tower whose shortcuts stay in fp32.
    """
    layers = {}
    earlier = set[str]()
    only_reader = graph.only_readers()
    for node in graph.nodes:
        if node.op_type == "QLinearConv" and _suits(graph, node):
            out = node.output[0]
            after = only_reader.get(node.output[0])
            has_relu = graph.constants[node.input[7]] == 0  # its lowest level does a ReLU's work
            is_summed = after and after.op_type == "QLinearAdd" and not has_relu
            if after and is_summed and _skip(after, out)[0] in earlier:
                layers[after.output[0]] = _stage(graph, node, after.input[6:], _skip(after, out))
            else:
                layers[out] = _stage(graph, node, node.input[6:8])
        earlier.update(node.output)
    staged = StagedSession(graph, layers, outputs, onnx.TensorProto.UINT8)
    if staged.repeats_work:
        return Session(graph.model(outputs))
    if tower := _as_tower(layers, staged.read_by_graphs):
        return StagedSession(graph, tower, outputs, onnx.TensorProto.UINT8)
    return staged


def _as_tower(layers: Mapping[str, Stage], read_by_graphs: set[str]) -> dict[str, Stage]:
    """Return one stage for all layers if they form a Tower, and nothing else looks inside it."""
    names = list(layers)
    if not names or read_by_graphs.intersection(names[:-1]):
        return {}
    chain = [layers[names[0]].inputs[0], *names]
    tower = []
    for number, (convolution, inputs) in enumerate(layers.values()):
        assert isinstance(convolution, Convolution)
        source = chain[number]
        if inputs != [source] and not (number and inputs == [source, chain[number - 1]]):
            return {}
        tower.append((convolution, len(inputs) == 2))
    widths = {convolution.outputs for convolution, _ in tower}
    adds_input = len(tower) > 1 and tower[1][1]
    if len(widths) > 1 or (adds_input and tower[0][0].inputs not in widths):
        return {}
    return {names[-1]: Stage(Tower(tower), chain[:1])}


def _suits(graph: Graph, node: NodeProto) -> bool:
    return suits(graph.constants[node.input[3]].shape) and keeps_the_board(node)


def _skip(total: NodeProto, branch: str) -> Sequence[str]:
    """Name the other part of a sum, its step and its zero."""
    return total.input[3:6] if total.input[0] == branch else total.input[:3]


def _stage(graph: Graph, node: NodeProto, target: Sequence[str], skip: Sequence[str] = ()) -> Stage:
    """Work out what turns the kernel's sums, and the skip's levels, into levels of `target`."""
    step, zero, weight, scales, *_, bias = (graph.constants[name] for name in node.input[1:])
    out_step, out_zero = (graph.constants[name] for name in target)
    factors = step * scales / out_step
    offsets = bias * factors + out_zero
    skip_factor = 0.0
    if skip:
        skip_factor = float(graph.constants[skip[1]] / out_step)
        offsets -= graph.constants[skip[2]] * skip_factor
    convolution = Convolution(weight, factors, offsets, skip_factor, int(zero))
    return Stage(convolution, [node.input[0], *skip[:1]])
