"""All that a run needs in order to go on, and its file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from azero.base import shell
from azero.base.arrays import Array, nest, unnest
from azero.base.errors import InputError
from azero.base.settings import flatten
from azero.base.tensorfile import DamagedFileError, read_tensors, write_tensors
from azero.config.resolve import Resolved
from azero.config.settings import RunSettings, stored_settings
from azero.learners.learner import has_own_player
from azero.net.checkpoint import LATEST, Checkpoint, Description, upgrade_network
from azero.net.settings import NetConfig

FORMAT, VERSION = "run state", 3
COPIES = ("resume/a.safetensors", "resume/b.safetensors")
"""The state is stored twice, so that damage to one file loses nothing."""


@dataclass
class Progress:
    """How far a run has come."""

    wandb_id: str
    iteration: int = 0
    seconds: float = 0.0
    evaluations: int = 0
    gate_evaluations: int = 0
    """What the gate has cost, by its own estimate. It may spend a share of `evaluations`."""
    gate_seconds: float = 0.0
    last_gate_evaluations: int = 0
    last_gate_seconds: float = 0.0
    best_iteration: int = 0
    perfect: bool = False
    """Whether the best player is known to make no mistake."""
    goal_reached: bool = False
    records: list[str] = field(default_factory=list)
    """The game records that the weights learned from, in this run or before `init_from`."""
    code: dict[str, str] = field(default_factory=dict)
    """A hash of each of the user's files, as they were in `iteration`."""
    given: list[str] = field(default_factory=list)
    """The keys that the user has set."""
    followed: list[str] = field(default_factory=list)
    """The keys that followed from the game, the machine, the budget or a formula."""
    learned_count: bool = True
    """See `Learner.learned_count`."""
    device: str | None = None
    """The device that the run goes back to, after a start on a machine that lacks it."""
    zero_iteration: int = 0
    """Whose player is the zero of the strength curve."""
    leap_iteration: int = 0
    """The last that won nearly every game against the one rated before it."""
    meetings: list[Any] = field(default_factory=list)
    """The matches behind that curve, each with the fields of a `Meeting`."""
    net_size: dict[str, int] = field(default_factory=dict)
    """The `blocks` and `channels` that the network has grown to, if it has."""
    row: dict[str, Any] = field(default_factory=dict)
    """The metrics of `iteration`."""

    def spent(self, config: RunSettings) -> float:
        """Return the share of the budget that is spent. The run is over at 1."""
        budget = config.budget
        if budget.until_perfect and (self.perfect or self.goal_reached):
            return 1.0
        return max(
            self.seconds / 60 / budget.minutes if budget.minutes else 0,
            self.iteration / budget.iterations if budget.iterations else 0,
            self.evaluations / budget.evaluations if budget.evaluations else 0,
        )

    def pace(self, config: RunSettings) -> float:
        """Return the share of the budget that an iteration takes, on average."""
        if self.iteration:
            return self.spent(config) / self.iteration
        return 1 / config.budget.iterations if config.budget.iterations else 0.0


@dataclass
class State:
    """A run after a finished iteration. Random streams derive from the seed, so none is stored."""

    config: RunSettings
    progress: Progress
    latest_weights: dict[str, Array]
    best_weights: dict[str, Array]
    best_baselines: dict[str, Array]
    """The best's game scores against the gate's baselines, once it has played them."""
    learner_state: dict[str, Array]
    """See `Learner.state`."""
    callback_state: dict[str, Array] = field(default_factory=dict)
    rival_weights: dict[str, Array] = field(default_factory=dict)
    """The earlier selves that the probe will meet, nested under their iterations."""

    @property
    def net(self) -> NetConfig:
        """The settings of all its stored weights. Those of `config` are what it began with."""
        return self.config.net.changed(**self.progress.net_size)

    @property
    def latest(self) -> Checkpoint:
        return self._checkpoint(self.latest_weights, self.progress.iteration)

    @property
    def best(self) -> Checkpoint:
        """The last player that the gate passed."""
        return self._checkpoint(self.best_weights, self.progress.best_iteration)

    @property
    def settings(self) -> Resolved:
        """Its settings, with their origins."""
        progress = self.progress
        resumes = progress.iteration > 0
        return Resolved(self.config, progress.given, progress.followed, progress.device, resumes)

    @settings.setter
    def settings(self, resolved: Resolved) -> None:
        self.config = resolved.config
        self.progress.given = resolved.given
        self.progress.followed = resolved.followed
        self.progress.device = resolved.home_device

    def _checkpoint(self, weights: dict[str, Array], iteration: int) -> Checkpoint:
        config = self.config
        about = Description(
            learner=config.learner,
            game=config.game,
            boards=config.boards,
            network=None if has_own_player(config.learner) else self.net,
            iteration=iteration,
            records=self.progress.records,
            learned_count=self.progress.learned_count,
        )
        return Checkpoint(about, weights)

    def save(self, folder: Path) -> None:
        """Write both copies. The iteration is finished once the first one is in place."""
        header = {"config": self.config.model_dump(), "progress": asdict(self.progress)}
        arrays = {k: a for name in _ARRAYS for k, a in nest(name, getattr(self, name)).items()}
        for name in COPIES:
            write_tensors(folder / name, FORMAT, VERSION, header, arrays)

    @classmethod
    def load(cls, folder: Path) -> tuple["State", list[str]]:
        """Read the first intact copy. Also return a warning about a damaged one."""
        states, warnings = list[State](), list[str]()
        for name in COPIES:
            try:
                header, arrays = read_tensors(folder / name, FORMAT, VERSION)
                if header["format_version"] == 1:
                    _upgrade(header["progress"], arrays)
                    header["config"]["optimizer"]["name"] = "adamw"  # it had no other
                upgrade_network(header["config"]["net"])
                config = stored_settings(flatten(header["config"]))
                progress = Progress(**header["progress"])
                if header["format_version"] < 3:
                    progress.given = _likely_given(config)
                states.append(cls(config, progress, *(unnest(n, arrays) for n in _ARRAYS)))
            except (DamagedFileError, KeyError, TypeError):
                warnings.append(f"{folder / name} is missing or damaged; its copy is used.")
        if states:
            return states[0], warnings
        latest = shell.override("init_from", shell.path_text(folder / LATEST))
        raise InputError(
            f"both files in {folder / 'resume'} are damaged, so this run cannot go on. "
            f"Start another run_dir with {shell.shell_words(latest)}"
        )


def _upgrade(progress: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Bring version 1 up to date. It counted the gate's cost in a unit of its own, "work"."""
    per_work = progress["evaluations"] / max(1, progress.pop("work"))
    for key in ("gate", "last_gate"):
        progress[f"{key}_evaluations"] = int(progress.pop(f"{key}_work") * per_work)
    arrays |= nest("learner_state", unnest("memory", arrays))


def _likely_given(config: RunSettings) -> list[str]:
    """Versions 1 and 2 do not say what the user set, so go by what azero would not have chosen."""
    usual = type(config)().flat()
    worked_out = config.following() if config.recipe == usual["recipe"] else {}
    changed = [key for key, value in config.flat().items() if value != usual.get(key)]
    return [key for key in changed if key not in worked_out]


def holds_run(folder: Path) -> bool:
    return any((folder / name).exists() for name in COPIES)


_ARRAYS = (
    "latest_weights",
    "best_weights",
    "best_baselines",
    "learner_state",
    "callback_state",
    "rival_weights",
)
