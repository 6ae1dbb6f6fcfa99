"""Write files so that a crash or a full disk never leaves half of one."""

import contextlib
import csv
import io
import itertools
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from azero.base.errors import AzeroError, InputError

PARTIAL = ".partial"
Content = bytes | str | Iterable[str]
"""What a file holds. Pieces of text are written as they come, so they need not fit in memory."""
_PAUSES = (0.01, 0.03, 0.1, 0.3, *[1.0] * 30)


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


def write_atomically(path: Path, content: Content) -> None:
    """Replace `path` with `content`. Readers see the old file or the new one, never a mix."""
    write_together({path: content})


def write_together(files: Mapping[Path, Content | None]) -> None:
    """Replace files that belong together. None is replaced until all are on the disk.

    A file whose content is None is removed.
    """
    new = {path: content for path, content in files.items() if content is not None}
    try:
        for path, content in new.items():
            with writing(path):
                _write(_partial(path), content)
        for path in files:
            with writing(path):
                if path in new:
                    _replace(_partial(path), path)
                else:
                    path.unlink(missing_ok=True)
    finally:
        for path in new:
            with contextlib.suppress(OSError):
                _partial(path).unlink()


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}{PARTIAL}")


def _write(path: Path, content: Content) -> None:
    pieces = [content] if isinstance(content, bytes | str) else content
    with path.open("wb") as file:
        file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        file.flush()
        os.fsync(file.fileno())


def _replace(source: Path, target: Path) -> None:
    """Windows refuses while any program reads `target`, so there it waits for its turn."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def csv_text(rows: Sequence[Mapping[str, Any]]) -> str:
    """Return rows as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""

    def inert(value: Any) -> Any:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(key)) for key in columns] for row in rows)
    return text.getvalue()


def make_folder(path: Path, key: str) -> Path:
    """Create the folder that the setting `key` names, and prove that it takes files."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write to the folder {path}: {reason}. Change {key}.") from None
    return path


@dataclass(frozen=True)
class FileKind:
    """A kind of file that a command writes, and how to know one again."""

    name: str
    """As in "an analysis"."""
    mark: bytes
    """A regular expression. It is found in the first 64 kB of such a file, and in no other."""

    def guard(self, path: Path, key: str = "out") -> None:
        """Refuse `path`, which the setting `key` led to, if it holds anything of another kind."""
        if not self.may_replace(path):
            raise InputError(
                f"{path} exists and is not {self.name}, so azero will not replace it. "
                f"Change {key}, or move it away."
            )

    def may_replace(self, path: Path) -> bool:
        """Tell whether `path` is free, empty, or a file of this kind."""
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            start = file.read(2**16)
        return not start or bool(re.search(self.mark, start))


def out_file(text: str, *inputs: Path | str | None, kind: FileKind | None = None) -> Path:
    """Return the file that `out` names, with its folder made. It may replace only its `kind`."""
    out = user_path(text)
    sources = [user_path(str(path)) for path in inputs if path]
    is_input = out.exists() and any(s.exists() and out.samefile(s) for s in sources)
    taken = is_input or (out.exists() and not out.is_file())
    if taken or out.suffix == ".safetensors":
        raise InputError(f"out={out} is an input, a checkpoint or no plain file. Name a new file.")
    if kind:
        kind.guard(out)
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
