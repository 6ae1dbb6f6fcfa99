"""How a report rates its runs, and the checkpoints with which each run enters."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field
from pydantic_core import to_json

from azero.base.catalog import LEARNERS
from azero.base.errors import InputError
from azero.base.machine import memory_bytes
from azero.base.plugins import load_target
from azero.base.settings import Auto, Settings, Texts
from azero.base.user_code import source_digests
from azero.inference.settings import Device
from azero.net.checkpoint import INITIAL_FILE, LATEST, Checkpoint, Description
from azero.reports.selfplay_games import by_iteration
from azero.run.tracking.metrics import RunData
from azero.search.settings import MAX_SIMULATIONS
from azero.workers.cluster import ClusterSettings


class Named(Settings):
    """A class of the user's. Its arguments are those that the runs have stored."""

    target: str | None = Field(default=None, alias="_target_")
    """Your own class, as `module.Class`. It does the same as an entry of trust."""


class RatingSettings(ClusterSettings):
    """The games that decide a comparison."""

    simulations: Auto[int] = Field(default=None, ge=0, le=MAX_SIMULATIONS)
    """PUCT simulations per move, without aids. auto: 8, or 0 if a learner cannot search.
    A game for one is then played with 8 and with 0, half each."""
    games: Auto[int] = Field(default=None, ge=16, le=100_000)
    """Each run's last checkpoint plays at least so many. auto: 48 to 1,200, by a game's cost."""
    boards: Texts = Field(default=[])
    """Rate all runs on these boards. By default a run is rated on its own boards, against the runs
    that share them."""
    seed: int = Field(default=0, ge=0)
    """Another seed plays other openings and pairings."""
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    trust: Texts = Field(default=[])
    """Your own games, networks and learners that the runs may import, as in [a.Game,b.Net]."""
    game: Named = Named()
    net: Named = Named()
    learner: str | None = None
    """Your own learner, as `module.Class`. It does the same as an entry of trust."""

    @property
    def trusted(self) -> list[str]:
        """The classes that the user has named. No others are imported."""
        named = [*self.trust, self.game.target, self.net.target, self.learner]
        return [name.replace(":", ".") for name in named if name]


_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4)
"""Of a run's iterations. The checkpoints nearest to these join its first and its last."""


@dataclass(frozen=True)
class Player:
    """A checkpoint, under a name that only the same player shares."""

    name: str
    checkpoint: Checkpoint

    @classmethod
    def load(cls, path: Path) -> "Player":
        checkpoint = Checkpoint.load(path)
        _, about = checkpoint.about.stored()
        kind = to_json({key: about[key] for key in ("learner", "network")}).decode()
        name = hashlib.sha256((kind + checkpoint.digest()).encode()).hexdigest()[:16]
        return cls(name, checkpoint)


@dataclass(frozen=True)
class Entry:
    """A run and its players."""

    run: RunData
    group: str
    players: dict[int, Player]
    """By iteration, oldest first."""

    @property
    def first(self) -> Player:
        return self.players[min(self.players)]

    @property
    def last(self) -> Player:
        return self.players[max(self.players)]

    @property
    def about(self) -> Description:
        return self.last.checkpoint.about

    @property
    def own_classes(self) -> list[str]:
        """The user's classes without which it cannot play."""
        about = self.about
        own_player = about.learner not in LEARNERS and not about.network
        names = [about.game.own_code, *(about.network.classes if about.network else [])]
        return [name for name in [*names, about.learner if own_player else None] if name]

    @cached_property
    def code(self) -> list[str]:
        """A hash of each file of those classes. This imports them, so they must be trusted."""
        return list(source_digests(map(load_target, self.own_classes)).values())


def read_entry(run: RunData, group: str) -> tuple[Entry, list[str]]:
    """Load a run's players, and warn about damaged ones. Its last one must be intact."""
    last = Player.load(run.folder / LATEST)
    warnings = []
    about = last.checkpoint.about
    if run.finished and about.iteration != run.rows[-1]["iteration"]:
        raise InputError(f"{run.folder / LATEST} is not from the run's last iteration.")
    players = {about.iteration: last}
    for path in _earlier_files(run, about.iteration):
        try:
            player = Player.load(path)
        except InputError as error:
            warnings.append(f"{error} The curves do without it.")
            continue
        players.setdefault(player.checkpoint.about.iteration, player)
    return Entry(run, group, dict(sorted(players.items()))), warnings


def _earlier_files(run: RunData, last: int) -> list[Path]:
    stored = by_iteration(run.folder / "checkpoints", ".safetensors")
    earlier = [iteration for iteration in stored if iteration < last]
    nearest = {min(earlier, key=lambda n: abs(n - share * last)) for share in _SHARES if earlier}
    paths = [run.folder / INITIAL_FILE, *(stored[iteration] for iteration in sorted(nearest))]
    return [path for path in paths if path.exists()]


def require_memory(runs: list[RunData]) -> None:
    """Refuse more checkpoints than fit, before any is loaded."""
    files = [run.folder / LATEST for run in runs]
    size = (len(_SHARES) + 2) * sum(path.stat().st_size for path in files if path.is_file())
    if size > memory_bytes() / 2:
        raise InputError(
            f"the checkpoints of these runs take {size / 1e9:.1f} GB, which is over half of this "
            "machine's memory. Name fewer runs."
        )
