"""Safetensors files that say what they hold. Reading one never runs code.

The metadata has one entry, `azero`: a JSON object with `format`, `format_version`, a `crc32` of
everything else, and the format's own keys. One entry, because safetensors writes several in a
random order, and equal content should give equal bytes.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.files import write_atomically


class DamagedFileError(InputError):
    """A file is not what azero wrote."""

    def __init__(self, path: Path, kind: str, reason: str) -> None:
        super().__init__(path, kind, reason)

    def __str__(self) -> str:
        path, kind, reason = self.args
        return f"{path} is damaged or is no azero {kind} ({reason}). Use an intact copy."


def write_tensors(
    path: Path, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    described = {"format": kind, "format_version": version, **header}
    described["crc32"] = _checksum(described, arrays)
    metadata = {"azero": json.dumps(described)}
    write_atomically(path, safetensors.numpy.save(dict(arrays), metadata))


def read_tensors(path: Path, kind: str, newest: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return the header and the arrays of a `kind` file whose version is at most `newest`."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("azero", "null"))
            if not isinstance(header, dict) or header.get("format") != kind:
                raise DamagedFileError(path, kind, "its metadata does not describe one")
            check_version(path, kind, header.get("format_version"), newest)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, ValueError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise DamagedFileError(path, kind, str(error)[:120]) from None
    stored = header.pop("crc32", None)
    if stored is not None and stored != _checksum(header, arrays):
        raise DamagedFileError(path, kind, "its checksum does not match")
    return header, arrays


def check_version(path: Path, kind: str, version: object, newest: int) -> None:
    """Refuse a file that has no format version, or one from a later azero."""
    if not isinstance(version, int) or version < 1:
        raise DamagedFileError(path, kind, "it has no format version")
    if version > newest:
        raise InputError(
            f"{path} has {kind} format {version}, and this azero reads up to {newest}. "
            "Upgrade azero."
        )


def _checksum(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> int:
    crc = zlib.crc32(json.dumps(header).encode())
    for name in sorted(arrays):
        crc = zlib.crc32(arrays[name].tobytes(), zlib.crc32(name.encode(), crc))
    return crc
