"""torch's exporter, set up to give a graph whose weights are inputs."""

import io
import warnings
from collections.abc import Mapping, Sequence

import onnx
import torch
from onnx import helper
from torch import Tensor, nn
from torch.jit import TracerWarning  # type: ignore[attr-defined]

from azero.base.arrays import Array
from azero.net.networks import weights_of
from azero.net.runtimes.graph import OPSET, OUTPUTS, WEIGHT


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
    model.producer_name, model.producer_version, model.graph.name = "azero", "", "azero"
    _declare_ports(model.graph, weights_of(network))
    return model, any(issubclass(own.category, TracerWarning) for own in caught)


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
