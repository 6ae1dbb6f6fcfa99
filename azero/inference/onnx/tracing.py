"""Trace a torch module to an ONNX graph without weights, and prove that the trace is right.

Tracing runs the module once and records its operations. It would freeze any branch, size or weight
that the module's Python code reads, so each trace is compared with the module on other weights and
on other batches.
"""

import contextlib
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from onnx import NodeProto, helper, numpy_helper
from torch import Tensor, nn
from torch.jit import TracerWarning  # type: ignore[attr-defined]
from torch.overrides import TorchFunctionMode

from azero.base.arrays import Array
from azero.base.errors import clip
from azero.games.game import Game
from azero.inference.evaluator import CELLS_PER_CALL, Outputs, output_names
from azero.inference.onnx.graph import (
    OPSET,
    OUTPUTS,
    WEIGHT,
    Graph,
    Session,
    UntraceableError,
    with_weights,
)
from azero.net.networks import load_weights, weights_of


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
    for name, constant in graph.constants.items():
        model.graph.initializer.append(numpy_helper.from_array(constant, name))
    return model


def _whole_numbers(node: NodeProto) -> Array | None:
    if node.op_type == "Constant" and node.attribute[0].t.data_type == onnx.TensorProto.INT64:
        return numpy_helper.to_array(node.attribute[0].t)
    return None


def export(
    network: nn.Module, planes: Array, names: Sequence[str], free_axes: Mapping[int, str]
) -> tuple[onnx.ModelProto, bool]:
    """Return an unchecked trace, and whether the module's Python code read a size as a number."""
    file = io.BytesIO()
    # Without gradients, attention takes a shortcut that ONNX lacks.
    with torch.enable_grad(), warnings.catch_warnings(record=True, action="always") as caught:
        torch.onnx.export(
            _Outputs(network, names).eval(),
            (torch.from_numpy(planes.copy()),),
            file,  # type: ignore[arg-type]
            input_names=["planes"],
            output_names=list(names),
            dynamic_axes={"planes": dict(free_axes)} if free_axes else None,
            opset_version=OPSET,
            dynamo=False,  # the other exporter needs onnxscript
            export_params=False,
            keep_initializers_as_inputs=True,  # or equal weights would become one
            do_constant_folding=False,  # or weights would be merged, and lose their names
        )
    model = onnx.load_from_string(file.getvalue())
    model.producer_name = "azero"
    model.producer_version = ""
    model.graph.name = "azero"
    _declare_ports(model.graph, weights_of(network))
    return model, any(issubclass(warning.category, TracerWarning) for warning in caught)


def _declare_ports(graph: onnx.GraphProto, weights: Mapping[str, Array]) -> None:
    """List every weight as an input, used or not, so that a checkpoint can be held against it."""
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    del graph.input[1:]
    for name, array in weights.items():
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(helper.make_tensor_value_info(WEIGHT + name, kind, array.shape))
    for port in graph.output:
        axes = OUTPUTS.get(port.name)
        port.type.CopyFrom(helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, axes))


class _Outputs(nn.Module):
    """Keeps the outputs that a player needs."""

    def __init__(self, network: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.network, self.names = network, names

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        # The exporter has just switched its log on, and would print a failed graph to stdout.
        torch._C._jit_set_onnx_log_enabled(False)
        outputs = self.network(planes)
        return tuple(outputs[name] for name in self.names)


TOLERANCE = 1e-4
"""How far a graph's outputs may be from torch's, as a share of the largest if that exceeds 1."""
_ANY_BATCH = {0: "batch"}
_ANY_SIZE = {0: "batch", 2: "height", 3: "width"}


class Trace(NamedTuple):
    """A module's graph, without weights."""

    model: onnx.ModelProto
    universal: bool
    """Whether it holds on every board, because the module's Python code never looked at a size."""


def trace(
    network: nn.Module,
    planes: Array,
    game: Game,
    names: Sequence[str] = (),
    further: Sequence[str] = (),
) -> Trace:
    """Trace a module for any batch, and for any board size if its code allows that.

    `planes` are five positions or more. The module is left with other weights. The outputs to keep
    are `names`, or else those that a player of `game` needs, and any `further` ones that it has.
    """
    try:
        with torch.no_grad(), _ValueGuard():
            outputs = network.eval()(torch.from_numpy(planes.copy()))
        names = names or output_names(outputs, game)
        names = [*names, *(name for name in further if name in outputs and name not in names)]
        for free_axes in (_ANY_SIZE, _ANY_BATCH):
            with contextlib.suppress(Exception):  # with more sizes fixed, more can be traced
                return _checked_trace(network, planes, game, names, free_axes)
        return _checked_trace(network, planes, game, names, free_axes={})
    except Exception as error:
        raise UntraceableError(clip(" ".join(str(error).split()), 160).rstrip(".")) from None


def perturbed_weights(network: nn.Module) -> dict[str, Array]:
    """Return the weights with noise added, so that every layer matters. Fresh blocks do nothing."""
    rng, weights = np.random.default_rng(0), weights_of(network)
    buffers = dict(network.named_buffers(remove_duplicate=False))
    for name, array in weights.items():
        if array.dtype.kind == "f" and array.size:
            fan_in = array[0].size if array.ndim > 1 else 25
            noise = (rng.random(array.shape, np.float32) - 0.5) / fan_in**0.5
            array += abs(noise) if name in buffers else noise  # a variance must stay positive
    return weights_of(load_weights(network, weights))  # tied weights are equal again


def answers(network: nn.Module, planes: Array, game: Game, names: Sequence[str] = ()) -> Outputs:
    """Return the module's own outputs, as far as a player needs them."""
    with torch.no_grad():
        outputs = network.eval()(torch.from_numpy(planes.copy()))
    return {name: outputs[name].numpy(force=True) for name in names or output_names(outputs, game)}


def agree(actual: Outputs, due: Outputs, tolerance: float = TOLERANCE) -> bool:
    """Tell whether a runtime's outputs are those of the module."""
    for name, true in due.items():
        answer = actual[name]
        scale = abs(true[abs(true) < 1e4]).max(initial=1)  # anything larger masks a move
        if answer.shape != true.shape:
            return False
        if not np.allclose(answer, true, tolerance, tolerance * scale, equal_nan=True):
            return False
    return True


def _checked_trace(
    network: nn.Module,
    planes: Array,
    game: Game,
    names: Sequence[str],
    free_axes: Mapping[int, str],
) -> Trace:
    batches = [planes[2:3], planes[1:5]]
    if free_axes == _ANY_SIZE:
        batches.append(np.pad(planes[2:5], ((0, 0), (0, 0), (0, 2), (0, 3)), mode="edge"))
        answers(network, batches[-1], game, names)  # this fails sooner than tracing would
    model, read_a_size = export(network, planes[:2], names, free_axes)
    if read_a_size or not free_axes:
        model = with_free_batch(model, export(network, planes[:3], names, free_axes)[0])
        largest = max(1, CELLS_PER_CALL["cpu"] // planes[0, 0].size)
        batches.append(planes[np.arange(largest) % len(planes)])
    weights = perturbed_weights(network)
    session = Session(with_weights(model, weights))
    for batch in batches:
        with contextlib.suppress(Exception):  # a frozen size makes the graph fail
            if agree(session(batch), answers(network, batch, game, names)):
                continue
        raise UntraceableError("it is random, or its trace is wrong on other batches or weights")
    return Trace(model, free_axes == _ANY_SIZE and not read_a_size)


class _ValueGuard(TorchFunctionMode):
    """Refuses code that takes values out of a tensor, however seldom they would change its path."""

    _READERS = frozenset(
        {"__bool__", "__int__", "__float__", "__index__", "__array__", "__contains__"}
        | {"item", "tolist", "numpy", "equal", "allclose", "is_nonzero"}
    )

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", None) in self._READERS:
            raise UntraceableError("its Python code reads a tensor's values, as `if` or .item() do")
        return func(*args, **(kwargs or {}))
