"""Store an object's attributes as arrays, and put them back, without pickle.

This is how the state of a user's plug-in goes into the run folder. The attributes become one JSON
text, in which each array is only a number that points to its own entry.

An attribute that the run never changed is no state, but a constant of the constructor. If the user
has mended that since, the new value holds.
"""

import functools
import hashlib
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.settings import Settings

T = TypeVar("T")

_TEXT, _UNCHANGED = "attributes", "unchanged"
_AS_BUILT, _BUILD = "_azero_as_built", "_azero_build"
_SEQUENCES = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_GIVEN = ("config", "setup")
"""What azero itself hands to a plug-in at each start."""


def build_and_watch(build: Callable[[], T]) -> T:
    """Build a user's object, and note its attributes, to tell later which the run has changed."""
    owner = build()
    if hasattr(owner, "__dict__"):
        vars(owner).update({_AS_BUILT: _digests(owner), _BUILD: build})
    return owner


def store_attributes(owner: object) -> dict[str, Array]:
    """Return the attributes of `owner`, but for those whose names start with an underscore."""
    arrays: list[Array] = []
    encoded = {}
    for name, value in _attributes(owner).items():
        try:
            encoded[name] = _encode(_state_of(value), arrays)
        except TypeError as error:
            raise InputError(
                f"{type(owner).__name__}.{name} holds a {error}, which a run cannot store. Keep "
                "state in numbers, texts, arrays, lists, sets, dicts and torch modules, or call "
                f"it _{name} if it need not outlast a restart."
            ) from None
    if not encoded:
        return {}
    as_built = vars(owner).get(_AS_BUILT, {})
    unchanged = [name for name in as_built if as_built[name] == _digest(vars(owner).get(name))]
    texts = {_TEXT: _as_array(encoded), _UNCHANGED: _as_array(unchanged)}
    return texts | {str(index): array for index, array in enumerate(arrays)}


def restore_attributes(owner: object, arrays: Mapping[str, Array]) -> None:
    """Undo `store_attributes`, on an object that was just built."""
    if _TEXT not in arrays:
        return
    unchanged = json.loads(arrays[_UNCHANGED].tobytes()) if _UNCHANGED in arrays else []
    as_built = vars(owner).get(_AS_BUILT, {})
    built_again = functools.cache(lambda: _digests(vars(owner)[_BUILD]()))
    for name, encoded in json.loads(arrays[_TEXT].tobytes()).items():
        value = _decode(encoded, arrays)
        if name not in unchanged:
            _put_back(owner, name, value)
            continue
        differs = name in as_built and as_built[name] != _digest(value)
        if differs and as_built[name] != built_again().get(name):  # no edit, but a random draw
            _put_back(owner, name, value)


def _put_back(owner: object, name: str, value: Any) -> None:
    present: Any = getattr(owner, name, None)
    if hasattr(present, "load_state_dict"):
        try:
            present.load_state_dict(value)
        except (RuntimeError, ValueError):
            raise InputError(
                f"what the run stored for {type(owner).__name__}.{name} no longer fits it. "
                "Undo that edit, or start a new run in another run_dir."
            ) from None
    elif isinstance(present, np.random.Generator):
        present.bit_generator.state = value
    elif isinstance(present, dict) and type(value) is dict:
        present.clear()  # a defaultdict stays one
        present.update(value)
    else:
        setattr(owner, name, value)


def _attributes(owner: object) -> dict[str, Any]:
    public = {name: value for name, value in vars(owner).items() if not name.startswith("_")}
    return {k: value for k, value in public.items() if k not in _GIVEN and not _is_fixed(value)}


def _digests(owner: object) -> dict[str, bytes]:
    digests = {name: _digest(value) for name, value in _attributes(owner).items()}
    return {name: digest for name, digest in digests.items() if digest}


def _digest(value: Any) -> bytes | None:
    """Return a hash of a value, or None if it cannot be stored."""
    arrays: list[Array] = []
    try:
        encoded = _encode(_state_of(value), arrays)
    except TypeError:
        return None
    digest = hashlib.sha256(json.dumps([encoded, [array.shape for array in arrays]]).encode())
    for array in arrays:
        digest.update(array.tobytes())
    return digest.digest()


def _as_array(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _is_fixed(value: Any) -> bool:
    """Tell settings, games and functions, which every start builds anew, from state."""
    if hasattr(value, "state_dict"):
        return False
    return isinstance(value, Settings) or callable(value) or hasattr(value, "step_batch")


def _state_of(value: Any) -> Any:
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    return value.state_dict() if hasattr(value, "state_dict") else value


def _encode(value: Any, arrays: list[Array]) -> Any:
    """Return JSON's own values as they are, and any other as [kind, content]."""
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return ["scalar", value.dtype.name, value.item()]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value.copy())
        return ["array", len(arrays) - 1]
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        return ["tensor", _encode(value.detach().cpu().numpy(), arrays)]
    if isinstance(value, dict):
        kind = "counter" if isinstance(value, Counter) else "dict"
        return [kind, [[_encode(k, arrays), _encode(v, arrays)] for k, v in value.items()]]
    if isinstance(value, deque):
        return ["deque", [_encode(item, arrays) for item in value], value.maxlen]
    if type(value) in _SEQUENCES.values():
        return [type(value).__name__, [_encode(item, arrays) for item in value]]
    raise TypeError(type(value).__name__)


def _decode(encoded: Any, arrays: Mapping[str, Array]) -> Any:
    match encoded:
        case ["scalar", dtype, number]:
            return np.dtype(dtype).type(number)
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["array", index]:
            return arrays[str(index)].copy()
        case ["tensor", array]:
            import torch

            return torch.from_numpy(_decode(array, arrays))
        case ["dict" | "counter" as kind, pairs]:
            entries = {_decode(k, arrays): _decode(v, arrays) for k, v in pairs}
            return Counter(entries) if kind == "counter" else entries
        case ["deque", items, longest]:
            return deque((_decode(item, arrays) for item in items), longest)
        case [kind, items]:
            return _SEQUENCES[kind](_decode(item, arrays) for item in items)
    return encoded
