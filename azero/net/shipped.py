"""The checkpoints that come with azero."""

from importlib import resources
from pathlib import Path

from azero.base.files import user_path
from azero.net.checkpoint import BEST


def shipped() -> dict[str, Path]:
    """Return their files, by name."""
    folder = Path(str(resources.files("azero._checkpoints")))
    return {path.stem: path for path in sorted(folder.glob("*.safetensors"))}


def find_checkpoint(name: str) -> Path | None:
    """Return the file or folder that a user means, or else the shipped checkpoint of that name.

    A folder that merely shares a shipped name, and holds no run, does not hide it.
    """
    try:
        path = user_path(name)
        if name and (path.is_file() or (path / BEST).exists()):
            return path
        return shipped().get(name) or (path if name and path.exists() else None)
    except (OSError, ValueError, RuntimeError):
        return None
