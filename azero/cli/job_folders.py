"""Give each job of a sweep a folder of its own, which it finds again when the sweep is repeated."""

import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from azero.base.files import write_atomically
from azero.cli.overrides import key_of
from azero.run.tracking.sweep_folder import INDEX, VERSION, read_index


def digest(parts: Sequence[str]) -> str:
    """Return a short fingerprint."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]


def job_name(overrides: Sequence[str]) -> str:
    """Name a job by its overrides, in characters that any file system and shell takes."""
    ordered = sorted(overrides, key=lambda line: ("." in key_of(line), key_of(line)))
    plain = [re.sub(r"""['"\[\]]|^\++""", "", line) for line in ordered]
    exact = "_".join(plain).replace(",", "+")
    name = re.sub(r"[^\w.=+-]", "-", exact)[:120]
    return (name if name == exact else f"{name}-{digest(plain)}") or "default"


def claim_folders(parent: Path, names: Sequence[tuple[str, str]]) -> list[Path]:
    """Return a folder for each job's full and short name. It is the short one, if that is free."""
    index = read_index(parent)
    on_disk = {path.name for path in parent.iterdir()}
    for full, _ in names:
        if full in on_disk and full not in index.values():  # it was made without an index
            index.setdefault(full, full)
    taken = {name.casefold() for name in (*on_disk, *index.values())}
    for full, short in names:
        if full not in index:
            options = (short, full, f"{full}-{digest([full])}")
            index[full] = next((own for own in options if own.casefold() not in taken), options[-1])
            taken.add(index[full].casefold())
    write_atomically(parent / INDEX, json.dumps({"format_version": VERSION, "jobs": index}) + "\n")
    return [parent / index[full] for full, _ in names]
