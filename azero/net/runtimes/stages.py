"""Run a graph in stages: azero's own layers, and ONNX Runtime for what lies between them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import onnx

from azero.base.arrays import Array
from azero.net.runtimes.graph import Graph
from azero.net.runtimes.session import Session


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
        self._input, self._stages = graph.input, dict[str, Stage]()
        sessions = []
        for output, layer in layers.items():
            for name in layer.inputs:
                if name != self._input and name not in self._stages:
                    session = Session(graph.model([name], list(self._stages), kind))
                    sessions.append(session)
                    self._stages[name] = Stage(partial(_only_output, session), session.inputs)
            self._stages[output] = layer
        self._heads = Session(graph.model(outputs, list(self._stages), kind))
        self._last_reader = {name: own for own in self._stages.values() for name in own.inputs}
        made = [node.output[0] for own in (*sessions, self._heads) for node in own.model.graph.node]
        self.repeats_work = len(made) > len(set(made))
        """Whether several stages compute the same tensor."""

    def __call__(self, planes: Array) -> list[Any]:
        """Return the graph's outputs, in their order."""
        boards = {self._input: planes}
        for output, stage in self._stages.items():
            boards[output] = stage.run(*[boards[name] for name in stage.inputs])
            for name in stage.inputs:  # memory that is used again soon is still in the cache
                if self._last_reader[name] is stage and name not in self._heads.inputs:
                    boards.pop(name, None)
        return self._heads(*[boards[name] for name in self._heads.inputs])


def _only_output(session: Session, *inputs: Array) -> Any:
    return session(*inputs)[0]
