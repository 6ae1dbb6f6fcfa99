"""Tell when Numba is compiling, so that a long first move can be explained."""

import math
import time

from numba.core import event

NOTICE = "Compiling for this machine. That can take a minute, but only once after an install."
_EVENT = "numba:compile"
_GAP_SECONDS = 1.0
"""Kernels that follow each other so closely count as one compilation."""


class CompileWatch(event.Listener):
    """Hears of every compilation in this process, until it is closed."""

    def __init__(self) -> None:
        self._depth, self._ended = 0, -math.inf
        event.register(_EVENT, self)

    @property
    def busy(self) -> bool:
        """Whether kernels are being compiled now."""
        return self._depth > 0 or time.monotonic() < self._ended + _GAP_SECONDS

    def close(self) -> None:
        """Stop listening."""
        event.unregister(_EVENT, self)

    def on_start(self, _: event.Event) -> None:
        """Numba calls this as it begins a kernel, which may be inside another."""
        self._depth += 1

    def on_end(self, _: event.Event) -> None:
        """Numba calls this when a kernel is done."""
        self._depth, self._ended = self._depth - 1, time.monotonic()
