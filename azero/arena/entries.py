"""From what a user lists, sweeps and patterns included, to a tournament's players and labels."""

import glob
import re
from collections.abc import Sequence
from pathlib import Path

from azero.agents.spec import Spec, read_spec, split_spec
from azero.base.errors import InputError, clip
from azero.base.files import user_path
from azero.base.machine import memory_bytes
from azero.net.checkpoint import BEST, Checkpoint, find_checkpoint

MAX_PLAYERS = 500


class Entries:
    """Reads lists of players. A damaged file among many is left out, with a warning."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.expanded = False
        """Whether a sweep, a pattern or simulation counts made several players of one entry."""
        self._players = self._bytes = 0

    def read(
        self, texts: Sequence[str], ladder: bool = False, simulations: Sequence[int] = ()
    ) -> list[Spec]:
        """Return the players by run, then by simulations, then by iteration."""
        counts = list(dict.fromkeys(simulations))
        players = []
        counted = False
        for specs in (run for text in texts for run in self._runs(text.strip(), ladder)):
            if counts and specs[0].uses_network and not specs[0].names_simulations:
                counted = True
                self.expanded |= len(counts) > 1
                self._admit(players=len(specs) * (len(counts) - 1))
                players += [spec.searching(count) for count in counts for spec in specs]
            elif ladder:
                players += [spec.searching(spec.number) for spec in specs]
            else:
                players += specs
        if counts and not counted:
            raise InputError(
                "simulations applies to the networks in players that have no :N of their own, "
                "and there is none. Leave out one or the other."
            )
        return players

    def _runs(self, text: str, ladder: bool) -> list[list[Spec]]:
        """Return the players of one entry, in one list for each run or file."""
        source = split_spec(text)[0]
        paths = None if text.startswith("engine:") else _matches(source)
        if paths is None and not ladder:
            self._admit(players=1)
            return [[read_spec(text)]]
        if paths is None:
            path = find_checkpoint(source)
            runs = [_stored_checkpoints(path)] if path else []
        else:
            self.expanded = True
            runs = [self._ladder_of(path) if ladder else [path] for path in paths]
        files = [path / BEST if path.is_dir() else path for run in runs for path in run]
        if not files:
            read_spec(text)  # a name that means nothing has a better message
            raise InputError(
                f"ladder=true needs run folders with checkpoints in players, and "
                f"{clip(text, 200)} is none. Put other opponents in against."
            )
        self._admit(len(files), sum(file.stat().st_size for file in files))
        suffix = text.removeprefix(source)
        loaded = [[read_spec(f"{path}{suffix}") for path in self._intact(run)] for run in runs]
        if not any(loaded):
            raise InputError(f"{clip(text, 200)} has no intact checkpoint: {self.warnings[-1]}")
        return list(filter(None, loaded))

    def _ladder_of(self, path: Path) -> list[Path]:
        files = _stored_checkpoints(path) if path.is_dir() else [path]
        if not files:
            self.warnings.append(f"{path} has nothing in checkpoints/, and is left out.")
        return files

    def _intact(self, paths: Sequence[Path]) -> list[Path]:
        intact = []
        for path in paths:
            try:
                Checkpoint.load(path)
                intact.append(path)
            except InputError as error:
                self.warnings.append(f"{error} It is left out.")
        return intact

    def _admit(self, players: int, size: int = 0) -> None:
        """Refuse too much before it is loaded."""
        self._players += players
        self._bytes += size
        fix = "Use a narrower pattern, fewer simulation counts, or ladder=false."
        if self._players > MAX_PLAYERS:
            raise InputError(f"that makes over {MAX_PLAYERS} players, which is the limit. {fix}")
        if self._bytes > memory_bytes() / 2:
            raise InputError(
                f"these checkpoints take {self._bytes / 1e9:.1f} GB, which is over half of this "
                f"machine's memory. {fix}"
            )


def _matches(source: str) -> list[Path] | None:
    """Return the runs and checkpoint files of a sweep or a pattern, or None for anything else."""
    path = find_checkpoint(source)
    if path and path.is_dir() and not (path / BEST).exists():
        return _players_in(path) or None
    if path or not re.search(r"[*?[]", source):
        return None
    names = glob.glob(str(user_path(source)), recursive=True)  # noqa: PTH207  # it may be absolute
    players = {player for name in names for player in _players_in(Path(name))}
    if not players:
        raise InputError(f"the pattern {clip(source, 200)} matches no run and no checkpoint.")
    return sorted(players, key=_natural)


def _players_in(path: Path) -> list[Path]:
    """Return a checkpoint or a run itself, or the runs up to two levels down, or else the files."""
    if not path.is_dir():
        return [path] if path.suffix == ".safetensors" and path.is_file() else []
    if (path / BEST).exists():
        return [path]
    runs = [best.parent for depth in ("*", "*/*") for best in path.glob(f"{depth}/{BEST}")]
    return sorted(runs or path.glob("*.safetensors"), key=_natural)


def _stored_checkpoints(run: Path) -> list[Path]:
    return sorted(filter(Path.is_file, run.glob("checkpoints/*.safetensors")), key=_natural)


def _natural(path: Path) -> list[str]:
    """A sorting key under which `channels=8` comes before `channels=16`."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def short_labels(specs: Sequence[Spec]) -> dict[str, str]:
    """Return a label for each spec's text. A checkpoint's is `RUN@ITERATION:SIMULATIONS:OPTIONS`.

    Where that would confuse two players, all keep their full text.
    """
    texts = {spec.text: spec.text for spec in specs}
    stored = list({spec.text: spec for spec in specs if spec.path}.values())
    if len(stored) < 2:
        return texts
    typed = [spec.run or Path(spec.source.removesuffix(".safetensors")) for spec in stored]
    places = [path.absolute() for path in typed]
    shared = next((up for up in places[0].parents if all(up in p.parents for p in places)), None)
    several_of_a_run = len({spec.path for spec in stored}) > len(set(places))
    counts_differ = len({spec.number for spec in stored if spec.uses_network}) > 1
    labels = dict(texts)
    for spec, place in zip(stored, places, strict=True):
        name = place.relative_to(shared or place.anchor).as_posix()
        if several_of_a_run and spec.run:
            parts = [f"{name}@{_stage(spec)}"]
        else:
            parts = [min(name, spec.source, key=len)]
        if counts_differ and spec.uses_network:
            parts.append(str(spec.number))
        parts += [option for option in spec.options if any(option not in s.options for s in stored)]
        labels[spec.text] = ":".join(parts)
    return labels if len(set(labels.values())) == len(labels) else texts


def _stage(spec: Spec) -> str:
    """Name a checkpoint within its run: by its iteration, or as best or latest."""
    if spec.path is None or spec.path == spec.run:
        return "best"
    return spec.path.stem.lstrip("0") or "0"
