"""What the passes over a graph share: its tensors' layouts and precisions, and a run in stages."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import onnx
from onnx import NodeProto

from azero.base.arrays import Array
from azero.inference.evaluator import Outputs
from azero.inference.kernels.simd import cpu_has
from azero.inference.onnx.graph import Graph, Session, attributes, is_convolution, layer, reads

_WEIGHT_LEVELS = 127 if cpu_has("avx512vnni") else 63
"""Without VNNI, a CPU adds two products in 16 bits, which 127 would overflow."""
_HEADROOM = 1.1
"""Search meets activations a little beyond those of the sample."""


class Quantisation(NamedTuple):
    """256 levels, of which level n stands for `(n - zero) * step`."""

    step: np.float32
    zero: np.uint8

    @classmethod
    def spanning(cls, low: float, high: float) -> "Quantisation":
        """Return the quantisation for values between `low` and `high`."""
        low, high = min(0.0, float(low)), max(1e-2, float(high))
        step = _HEADROOM * (high - low) / 255
        return cls(np.float32(step), np.uint8(round(255 * low / (low - high))))

    def for_planes(self) -> "Quantisation":
        """Widen the step to a power of two, which keeps stones, and counts in sixteenths, exact."""
        return Quantisation(np.float32(2 ** np.ceil(np.log2(1.5 * self.step))), self.zero)


class QuantisedLayer(NamedTuple):
    """A convolution's weights as int8, and its bias as int32."""

    levels: Array
    scales: Array
    zeros: Array
    bias: Array


def quantised_layer(
    weight: Array, bias: Array, inputs: Array, quantisation: Quantisation
) -> QuantisedLayer:
    """Round a convolution that is given tensors like `inputs`, [B, C, H, W], in `quantisation`."""
    scales = np.abs(weight).max(axis=(1, 2, 3)).clip(1e-4) / np.float32(_WEIGHT_LEVELS)
    levels = np.rint(weight / scales[:, None, None, None]).astype(np.int8)
    # The bias makes up for what rounding the weights adds to the average output.
    lost = (weight - levels * scales[:, None, None, None]).sum(axis=(2, 3))
    means = inputs.mean(axis=0).mean(axis=(1, 2)).reshape(-1, 1, weight.shape[1])  # a row per group
    bias = bias + (lost.reshape(len(means), -1, weight.shape[1]) * means).sum(axis=2).ravel()
    shift = np.rint(bias / (scales * quantisation.step)).clip(-(2**30), 2**30).astype(np.int32)
    return QuantisedLayer(levels, scales, np.zeros(len(scales), np.int8), shift)


class Layouts(Graph):
    """Each tensor of an fp32 graph has up to three forms here, which are made when first needed.

    - plain: as in the original, and under its name.
    - last: fp32, with the channels last. The planes come in this form.
    - quantised: 8 bits, with the channels last, as ONNX Runtime's fast convolutions want it.
    """

    input = "planes#last"

    def __init__(self, constants: Mapping[str, Array]) -> None:
        super().__init__(constants)
        self.in_plain_form = set[str]()
        self.channels_last = {"planes": self.input}
        self.quantised: dict[str, tuple[str, Quantisation]] = {}

    def is_last(self, name: str) -> bool:
        """Tell whether a tensor can be had with its channels last, without a transposition."""
        return name in self.channels_last or name in self.quantised

    def copy(self, node: NodeProto) -> None:
        for name in reads(node):
            if self.is_last(name) and name not in self.in_plain_form:
                self.add("Transpose", self.last(name), out=name, perm=[0, 3, 1, 2])
                self.in_plain_form.add(name)
        self.nodes.append(node)
        self.in_plain_form.update(node.output)

    def last(self, name: str) -> str:
        """Return a tensor in fp32, with its channels last."""
        if name in self.channels_last:
            return self.channels_last[name]
        if name in self.quantised:
            levels, quantisation = self.quantised[name]
            self.channels_last[name] = self.add("DequantizeLinear", levels, *quantisation)
        else:
            self.channels_last[name] = self.add("Transpose", name, perm=[0, 2, 3, 1])
        return self.channels_last[name]

    def in_8_bits(self, name: str, sample: Array) -> tuple[str, Quantisation]:
        """Return a tensor in 8 bits, with its quantisation. A new one spans its `sample`."""
        if name not in self.quantised:
            quantisation = Quantisation.spanning(sample.min(), sample.max())
            quantisation = quantisation.for_planes() if name == "planes" else quantisation
            levels = self.add("QuantizeLinear", self.last(name), *quantisation)
            self.quantised[name] = levels, quantisation
        return self.quantised[name]


_CELL_BY_CELL = {"Add", "Sub", "Mul", "Div", "Clip", "Erf", "Sigmoid", "Softplus", "Tanh"}
_CELL_BY_CELL |= {"Relu", "LeakyRelu", "Elu", "Selu", "HardSigmoid", "HardSwish", "Identity"}
_GLOBAL_POOLS = {"GlobalAveragePool": "ReduceMean", "GlobalMaxPool": "ReduceMax"}


class Rewrite:
    """Goes through the old graph's nodes, and writes each to the new one in its fastest form."""

    def __init__(self, old: Graph) -> None:
        self.old = old
        self.new = Layouts(old.constants)
        self.only_reader = old.only_readers()

    def rewritten(self) -> Graph:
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
            new.channels_last[node.output[0]] = new.add(op, *inputs, **attributes(node))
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
        out = node.output[0]
        cells = self.new.last(node.input[0])
        if keepdims:
            self.new.channels_last[out] = self.new.add(op, cells, axes=[1, 2], keepdims=1)
        else:
            self.new.add(op, cells, out=out, axes=[1, 2], keepdims=0)

    def _result(self, node: NodeProto) -> str:
        """Name a node's output, or that of a ReLU after it, which a pass gets for free."""
        reader = self.only_reader.get(node.output[0])
        return reader.output[0] if reader and reader.op_type == "Relu" else node.output[0]

    def _is_pointwise(self, node: NodeProto) -> bool:
        how = attributes(node)
        kernel = layer(self.old, node)[0].shape[2:]
        plain = how.get("group", 1) == 1 and max(how.get("strides", [1])) == 1
        return kernel == (1, 1) and plain and not any(how.get("pads", []))

    def _has_only_scalar_constants(self, node: NodeProto) -> bool:
        return all(np.size(self.old.constants.get(name, 0)) == 1 for name in node.input)


def _spans_the_board(reduction: NodeProto) -> bool:
    return sorted(axis % 4 for axis in attributes(reduction).get("axes", [])) == [2, 3]


class Stage(NamedTuple):
    """A function from boards to boards, and the names of those that it takes."""

    run: Callable[..., Array]
    inputs: list[str]


class StagedSession:
    """`layers` compute the tensors that are their keys, in their order. Those are of one `kind`."""

    def __init__(
        self,
        graph: Graph,
        layers: Mapping[str, Stage],
        outputs: Sequence[str],
        kind: int = onnx.TensorProto.FLOAT,
    ) -> None:
        self._input = graph.input
        self._stages = dict[str, Stage]()
        sessions = []
        for output, stage in layers.items():
            for name in stage.inputs:
                if name != self._input and name not in self._stages:
                    session = Session(graph.model([name], list(self._stages), kind))
                    sessions.append(session)
                    self._stages[name] = Stage(partial(_only_output, session), session.inputs)
            self._stages[output] = stage
        self._heads = Session(graph.model(outputs, list(self._stages), kind))
        stages = self._stages.values()
        self._last_reader = {name: stage for stage in stages for name in stage.inputs}
        graphs = [session.model.graph for session in (*sessions, self._heads)]
        made = [node.output[0] for part in graphs for node in part.node]
        self.read_by_graphs = {name for part in (*sessions, self._heads) for name in part.inputs}
        """The tensors that ONNX Runtime is given."""
        self.repeats_work = len(made) > len(set(made))
        """Whether several stages compute the same tensor."""

    def __call__(self, planes: Array) -> Outputs:
        boards = {self._input: planes}
        for output, stage in self._stages.items():
            boards[output] = stage.run(*[boards[name] for name in stage.inputs])
            for name in stage.inputs:  # memory that is used again soon is still in the cache
                if self._last_reader[name] is stage and name not in self._heads.inputs:
                    boards.pop(name, None)
        return self._heads(*[boards[name] for name in self._heads.inputs])


def _only_output(session: Session, *inputs: Array) -> Array:
    return session(*inputs)[session.outputs[0]]
