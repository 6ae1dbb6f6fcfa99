"""Bring the user's own Python files to a worker on another machine."""

import functools
import importlib
import sys
import tempfile
from pathlib import Path

Sources = tuple[tuple[str, bytes], ...]
"""Python files, each with its path from the folder that it is imported from."""

_installed: list[tempfile.TemporaryDirectory[str]] = []


def own_sources(sent: Sources) -> Sources:
    """Read the modules in the working folder and beside the script, and the packages in use.

    Those already `sent` stay as they were, so that an edit does not reach a run halfway.
    """
    in_use = {name.partition(".")[0] for name in list(sys.modules)} - {"azero"}
    script = Path(getattr(sys.modules["__main__"], "__file__", None) or "notebook").absolute()
    folders = {Path.cwd(), script.parent}
    sources = dict(sent)
    for folder in (Path(entry).absolute() for entry in [*sys.path, "."]):
        if folder not in folders:
            continue
        packages = [path for path in folder.iterdir() if path.name in in_use and _is_loaded(path)]
        files = [*folder.glob("*.py"), *(file for path in packages for file in path.rglob("*.py"))]
        for file in filter(Path.is_file, files):
            sources.setdefault(file.relative_to(folder).as_posix(), file.read_bytes())
    return tuple(sorted(sources.items()))


def _is_loaded(package: Path) -> bool:
    """Tell a package from a folder that only shares a library's name, as `wandb/` does."""
    places = getattr(sys.modules.get(package.name), "__path__", [])
    return package in [Path(place).absolute() for place in places]


@functools.lru_cache(maxsize=1)
def install_sources(sources: Sources) -> None:
    """Make the files importable in this process, in place of those that it was sent before."""
    while _installed:
        _uninstall(_installed.pop())
    folder = tempfile.TemporaryDirectory(prefix="azero-")
    for name, content in sources:
        path = Path(folder.name, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    _installed.append(folder)
    sys.path.insert(0, folder.name)  # before any older copy that this machine has
    importlib.invalidate_caches()


def _uninstall(folder: tempfile.TemporaryDirectory[str]) -> None:
    sys.path.remove(folder.name)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(folder.name):
            del sys.modules[name]
    folder.cleanup()
