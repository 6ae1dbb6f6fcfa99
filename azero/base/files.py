"""Write files so that a crash or a full disk never leaves half of one."""

import contextlib
import csv
import io
import itertools
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from azero.base.errors import AzeroError, InputError

PARTIAL = ".partial"


def user_path(text: str) -> Path:
    """Return a path as the user typed it, with `~` expanded where it names a home folder."""
    return Path(os.path.expanduser(text))  # noqa: PTH111  # Path.expanduser raises on ~typo


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into a message that names it."""
    try:
        yield
    except OSError as error:
        raise AzeroError(
            f"cannot write {path}: {error.strerror or error}. "
            "Make room or fix the folder, then repeat the command."
        ) from None


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace `path` with `content`. Readers see the old file or the new one, never a mix."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    with writing(path):
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(key)) for key in columns] for row in rows)
    write_atomically(path, text.getvalue())


def make_folder(path: Path, key: str) -> Path:
    """Create the folder that the setting `key` names, and prove that it takes files."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to the folder {path}: {reason}. Change {key}.") from None
    return path


def out_file(text: str, *inputs: Path | str | None) -> Path:
    """Return the file that `out` names, with its folder made. It may replace only a plain file."""
    out, sources = user_path(text), [user_path(str(path)) for path in inputs if path]
    taken = out.exists() and (
        not out.is_file() or any(s.exists() and out.samefile(s) for s in sources)
    )
    if taken or out.suffix == ".safetensors":
        raise InputError(f"out={out} is an input, a checkpoint or no plain file. Name a new file.")
    make_folder(out.parent, "out")
    return out


def new_folder(name: str, key: str) -> Path:
    """Create a folder under `runs/`, named by `name` and the time, that nobody else has."""
    base = make_folder(Path("runs"), key) / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in itertools.count(1):
        path = base if attempt == 1 else base.with_name(f"{base.name}-{attempt}")
        with contextlib.suppress(FileExistsError):
            path.mkdir()
            break
    return path
