"""The one way that azero compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile `function` with Numba on first use, and keep the result on disk.

    Numba renews that copy only when the kernel's own file changes. So a kernel calls only
    kernels of the same file; otherwise an edit to the callee would silently have no effect.
    """
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
