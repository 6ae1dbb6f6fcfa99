"""All that a run needs in order to go on, and its file."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from azero.base.arrays import Array, nest, unnest
from azero.base.errors import InputError
from azero.base.tensorfile import DamagedFileError, read_tensors, write_tensors
from azero.net.checkpoint import Checkpoint, Description
from azero.training.config import TrainConfig

FORMAT, VERSION = "run state", 1
COPIES = ("resume/a.safetensors", "resume/b.safetensors")
"""The state is stored twice, so that damage to one file loses nothing."""


@dataclass
class Progress:
    """How far a run has come."""

    wandb_id: str
    iteration: int = 0
    seconds: float = 0.0
    evaluations: int = 0
    work: int = 0
    """The learner's effort; see `Agent.work`."""
    gate_work: int = 0
    gate_seconds: float = 0.0
    last_gate_work: int = 0
    last_gate_seconds: float = 0.0
    best_iteration: int = 0
    perfect: bool = False
    """Whether the best player is known to make no mistake."""
    goal_reached: bool = False
    row: dict[str, Any] = field(default_factory=dict)
    """The metrics of `iteration`."""

    def spent(self, config: TrainConfig) -> float:
        """Return the share of the budget that is spent. The run is over at 1."""
        budget = config.budget
        if budget.until_perfect and (self.perfect or self.goal_reached):
            return 1.0
        return max(
            self.seconds / 60 / budget.minutes if budget.minutes else 0,
            self.iteration / budget.iterations if budget.iterations else 0,
            self.evaluations / budget.evaluations if budget.evaluations else 0,
        )


@dataclass
class State:
    """A run after a finished iteration. Random streams derive from the seed, so none is stored."""

    config: TrainConfig
    progress: Progress
    latest_weights: dict[str, Array]
    best_weights: dict[str, Array]
    best_baselines: dict[str, Array]
    """The best's game scores against the gate's baselines, once it has played them."""
    memory: dict[str, Array]
    """The learner's; see `Learner.memory`."""

    @property
    def latest(self) -> Checkpoint:
        """The newest player."""
        return self._checkpoint(self.latest_weights, self.progress.iteration)

    @property
    def best(self) -> Checkpoint:
        """The last player that the gate passed."""
        return self._checkpoint(self.best_weights, self.progress.best_iteration)

    def _checkpoint(self, weights: dict[str, Array], iteration: int) -> Checkpoint:
        config = self.config
        about = Description(
            learner=config.learner,
            game=config.game,
            boards=config.boards,
            network=config.net if config.learner == "alphazero" else None,
            iteration=iteration,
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
                config, progress = (
                    TrainConfig.parse(header["config"]),
                    Progress(**header["progress"]),
                )
                states.append(cls(config, progress, *(unnest(n, arrays) for n in _ARRAYS)))
            except (DamagedFileError, KeyError, TypeError):
                warnings.append(f"{folder / name} is missing or damaged; its copy is used.")
        if states:
            return states[0], warnings
        raise InputError(
            f"both files in {folder / 'resume'} are damaged, so this run cannot go on. "
            f"Start another run_dir with init_from={folder / 'latest.safetensors'}"
        )


def holds_run(folder: Path) -> bool:
    """Tell whether a run was started in `folder`."""
    return any((folder / name).exists() for name in COPIES)


_ARRAYS = ("latest_weights", "best_weights", "best_baselines", "memory")
