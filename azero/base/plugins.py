"""Load the user's own classes, named by a `_target_` that the user gave."""

import inspect
import pkgutil
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from azero.base.errors import InputError


def instantiate(
    target: str, *arguments: Any, keywords: Mapping[str, Any], offered: Mapping[str, Any] = {}
) -> Any:
    """Call `module.Name`, looking for the module in the working folder too.

    It gets all `keywords`, and those of `offered` that its signature names.
    Never pass a name that was read from a checkpoint or a run folder: importing runs code.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        factory = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"cannot load _target_={target}: {error}. Write it as module.Class, "
            "with module.py in the working folder or installed."
        ) from None
    except Exception as error:
        raise InputError(f"importing {target} failed: {blame(error)}") from None
    try:
        signature = inspect.signature(factory)
        keywords = {k: v for k, v in offered.items() if k in signature.parameters} | dict(keywords)
        signature.bind(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        raise InputError(f"{target} cannot be built from its settings: {error}.") from None
    try:
        return factory(*arguments, **keywords)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"building {target} failed: {blame(error)}") from None


def blame(error: BaseException) -> str:
    """Describe an exception from the user's code in one line, with the place it came from."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
