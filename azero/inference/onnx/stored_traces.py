"""Traces of the built-in network, kept on disk so that workers and players need not load torch.

A file is named by all that its trace depends on. Only a new process writes one, so it shows the
source as it is on disk, and torch's memory is given back at once.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import numpy as np
import onnx
import platformdirs

from azero.base.errors import AzeroError
from azero.base.files import write_atomically
from azero.games.game import Game
from azero.net.settings import NetConfig, head_arguments

_PACKAGE = Path(__file__).parents[2]
_PATIENCE = 60
"""Seconds to wait for another process that is making the same trace."""


class Sizes(NamedTuple):
    """All that the built-in network is told. It stands in for the game too."""

    planes: int
    action_planes: int
    extra_actions: int
    has_final_count: int
    other_values: int
    move_kinds: int
    blocks: int
    channels: int
    material: int
    wdl: int

    @property
    def has_returns(self) -> bool:
        return bool(self.other_values)

    @property
    def can_be_counted(self) -> bool:
        return bool(self.has_final_count)

    @classmethod
    def of(cls, config: NetConfig, game: Game) -> "Sizes":
        planes = game.encode_batch(game.start_batch(1), config.features).shape[1]
        heads = game.action_planes, game.extra_actions, int(config.counts(game))
        tower = config.blocks, config.channels
        aids = int(config.material), len(config.extra_heads)
        return cls(planes, *heads, game.other_values, game.move_kinds, *tower, *aids)


def is_stored(config: NetConfig, game: Game) -> bool:
    """Tell whether a network is the one whose trace is kept: the built-in residual tower.

    It may have a win/draw/loss head that leaves the value alone.
    """
    heads = [(head.target, head_arguments(head).get("value_share")) for head in config.extra_heads]
    is_other = config.target or config.learn_scale or game.flat_head
    return not is_other and heads in ([], [("wdl", 0)])


@functools.cache
def stored_trace(sizes: Sizes) -> onnx.ModelProto | None:
    """Return the trace for every board, making it if need be. None: the module has no such one."""
    if trace := read_trace(sizes):
        return trace
    try:
        path = _path(sizes)
    except RuntimeError:  # this user has no home folder
        return _unpack(_trace_in_new_process(sizes))
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, NotImplementedError):  # the lock only saves work
            stack.enter_context(filelock.FileLock(path.with_suffix(".lock"), _PATIENCE))
        if trace := read_trace(sizes):
            return trace
        content = _trace_in_new_process(sizes)
        if (trace := _unpack(content)) and path == _path(sizes):  # nobody has edited the source
            with contextlib.suppress(AzeroError, OSError):  # a read-only machine traces each time
                write_atomically(path, content)
    return trace


def read_trace(sizes: Sizes) -> onnx.ModelProto | None:
    """Return the trace that is on disk, if it is there and whole."""
    try:
        return _unpack(_path(sizes).read_bytes())
    except (OSError, RuntimeError):
        return None


def _path(sizes: Sizes) -> Path:
    key = hashlib.sha256(f"{sizes} {importlib.metadata.version('torch')}".encode())
    for source in sorted([*_PACKAGE.glob("net/**/*.py"), *_PACKAGE.glob("inference/**/*.py")]):
        key.update(source.read_bytes())
    return platformdirs.user_cache_path("azero", appauthor=False) / f"{key.hexdigest()[:32]}.trace"


def _unpack(packed: bytes) -> onnx.ModelProto | None:
    checksum, content = packed[:32], packed[32:]
    return onnx.load_from_string(content) if hashlib.sha256(content).digest() == checksum else None


def _trace_in_new_process(sizes: Sizes) -> bytes:
    command = [sys.executable, "-P", "-m", __name__, *map(str, sizes)]
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OMP_NUM_THREADS": "1"}
    try:
        return subprocess.run(command, env=env, input=b"", capture_output=True).stdout
    except OSError:
        return b""


def _print_trace(sizes: Sizes) -> None:
    from azero.inference.onnx.tracing import trace
    from azero.net.heads.material import Material
    from azero.net.heads.wdl import WinDrawLoss
    from azero.net.resnet import ResidualNet

    game: Any = sizes
    network = ResidualNet(sizes.planes, game, sizes.blocks, sizes.channels)
    if sizes.material:
        network.attach(Material(), game)
    if sizes.wdl:
        network.attach(WinDrawLoss(weight=1, value_share=0), game)
    planes = np.random.default_rng(0).random((5, sizes.planes, 5, 6), np.float32)
    traced = trace(network, planes, game)
    if traced.universal:
        content = traced.model.SerializeToString()
        sys.stdout.buffer.write(hashlib.sha256(content).digest() + content)


if __name__ == "__main__":
    _print_trace(Sizes(*map(int, sys.argv[1:])))
