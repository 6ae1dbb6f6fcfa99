"""Stand-ins for CUDA on a CPU. A graph here repeats torch's operations and no Python, as there."""

import contextlib
from types import SimpleNamespace

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only


class Graph(TorchDispatchMode):
    replays = 0

    def __init__(self):
        super().__init__()
        self.operations = []
        self.has_just_run = True  # a real one computes nothing while it is recorded

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        assert func is not torch.ops.aten._local_scalar_dense.default, "a graph cannot read a value"
        result = func(*args, **(kwargs or {}))
        if not (func.is_view or torch.Tag.inplace_view in func.tags):
            call = tree_map_only(torch.Tensor, torch.Tensor.detach, (args, kwargs or {}, result))
            self.operations.append((func, *call))
        return result

    @torch.no_grad()
    def replay(self):
        Graph.replays += 1
        for func, args, kwargs, result in [] if self.has_just_run else self.operations:
            if func.namespace == "aten":
                results = tree_leaves(result), tree_leaves(func(*args, **kwargs))
                for old, new in zip(*results, strict=True):
                    if old is not None and old.data_ptr() != new.data_ptr():
                        old.copy_(new)
        self.has_just_run = False


class WithoutDriver(TorchFunctionMode):
    """Some methods of a fake CUDA tensor would ask the driver, so call their operations."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        aten = torch.ops.aten
        if func is torch.Tensor.__getitem__:
            tensor, index = args
            axis = 0
            for part in index if isinstance(index, tuple) else [index]:
                if part is None:
                    tensor = aten.unsqueeze(tensor, axis)
                elif isinstance(part, slice):
                    tensor = aten.slice(tensor, axis, part.start, part.stop)
                else:
                    tensor = aten.select(tensor, axis, part)
                axis += not isinstance(part, int)
            return tensor
        if func is torch._fused_adam_:  # it has no fake form
            return sum(t.sum() for t in tree_leaves([args, kwargs]) if torch.is_tensor(t))
        by_name = {"__invert__": aten.bitwise_not, "copy_": aten.copy_}
        return by_name.get(func.__name__, func)(*args, **(kwargs or {}))


def imitate_cuda(monkeypatch):
    """Let the code for streams, events and graphs run on the CPU."""
    event = SimpleNamespace(record=int, synchronize=int, elapsed_time=lambda end: 1.0)
    stand_ins = {
        "Stream": lambda device: None,
        "stream": contextlib.nullcontext,
        "synchronize": lambda device: None,
        "Event": lambda **options: event,
        "graph_pool_handle": tuple,
        "CUDAGraph": Graph,
        "graph": lambda graph, pool, **options: graph,
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    monkeypatch.setattr(torch._C, "_cuda_clearCublasWorkspaces", int, raising=False)
    monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
    monkeypatch.setattr(Graph, "replays", 0)
