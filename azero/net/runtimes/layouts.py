"""A graph in the making, whose tensors change their layout and precision only where they must."""

from collections.abc import Mapping

from onnx import NodeProto

from azero.base.arrays import Array
from azero.net.runtimes.codes import Code
from azero.net.runtimes.graph import Graph, reads


class Layouts(Graph):
    """Each tensor of an fp32 graph has up to three forms here, which are made when first needed.

    - plain: as in the original, and under its name.
    - last: fp32, with the channels last. The planes come in this form.
    - coded: 8 bits, with the channels last, as ONNX Runtime's fast convolutions want it.
    """

    input = "planes#last"

    def __init__(self, constants: Mapping[str, Array]) -> None:
        super().__init__(constants)
        self.plains = set[str]()
        self.lasts = {"planes": self.input}
        self.codeds: dict[str, tuple[str, Code]] = {}

    def is_last(self, name: str) -> bool:
        """Tell whether a tensor can be had with its channels last, without a transposition."""
        return name in self.lasts or name in self.codeds

    def copy(self, node: NodeProto) -> None:
        """Append a node of the original as it is."""
        for name in reads(node):
            if self.is_last(name) and name not in self.plains:
                self.add("Transpose", self.last(name), out=name, perm=[0, 3, 1, 2])
                self.plains.add(name)
        self.nodes.append(node)
        self.plains.update(node.output)

    def last(self, name: str) -> str:
        """Return a tensor in fp32, with its channels last."""
        if name in self.lasts:
            return self.lasts[name]
        if name in self.codeds:
            levels, code = self.codeds[name]
            self.lasts[name] = self.add("DequantizeLinear", levels, *code)
        else:
            self.lasts[name] = self.add("Transpose", name, perm=[0, 2, 3, 1])
        return self.lasts[name]

    def coded(self, name: str, sample: Array) -> tuple[str, Code]:
        """Return a tensor in 8 bits, and its code. If it has none yet, one spans its `sample`."""
        if name not in self.codeds:
            code = Code.spanning(sample.min(), sample.max())
            code = code.for_planes() if name == "planes" else code
            self.codeds[name] = self.add("QuantizeLinear", self.last(name), *code), code
        return self.codeds[name]
