"""Pages, figures and comparisons of runs."""

import contextlib
import os
import sys


def survive_bad_backend() -> None:
    """Load Matplotlib, which gets the backend that MPLBACKEND names only if it accepts it.

    It would refuse to load with one that is not installed, and a notebook hands its own to every
    command that it starts. azero draws without any backend.
    """
    if "matplotlib" in sys.modules or "MPLBACKEND" not in os.environ:
        return
    backend = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend


survive_bad_backend()
