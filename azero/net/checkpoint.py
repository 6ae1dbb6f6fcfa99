"""Checkpoint files: weights with all that is needed to play them, and the shipped ones."""

import hashlib
import pkgutil
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azero.base.arrays import Array
from azero.base.catalog import DEFAULT_LEARNER, LEARNERS
from azero.base.errors import InputError, clip, untrusted
from azero.base.files import user_path
from azero.base.settings import Settings
from azero.base.shell import shell_words
from azero.base.tensorfile import DamagedFileError, read_tensors, write_tensors
from azero.games.catalog import GameConfig
from azero.games.game import Game
from azero.net.settings import NetConfig

FORMAT, VERSION = "checkpoint", 3
BEST = "best.safetensors"
LATEST = "latest.safetensors"
INITIAL_FILE = "initial.safetensors"
MAX_BYTES = 2**31
VALUE_SCALE, REWARD_SCALE = "value_scale", "reward_scale"
"""With `net.learn_scale`: the weights that its values, and a model's rewards, are shares of."""
_NEWER_KEYS = (
    "extra_heads",
    "footprints",
    "material",
    "learn_scale",
    "value_norm",
    "dense_model",
    "afterstates",
    "horizon",
)
"""The keys of `net` that ask for something which only version 3 has."""


class Description(Settings):
    """What a checkpoint says about itself."""

    learner: str = DEFAULT_LEARNER
    """A built-in learner, or the user's `module.Class`."""
    game: GameConfig
    boards: list[str] = Field(min_length=1)
    network: NetConfig | None
    """None where the learner has a player of its own."""
    iteration: int = Field(default=0, ge=0)
    records: list[str] = Field(default=[])
    """The files of game records that it learned from. Empty: self-play alone."""
    learned_count: bool = True
    """False if its game can be counted, but it has not learned to foresee that."""

    def stored(self) -> tuple[int, dict[str, Any]]:
        """Return the oldest version of the format that can hold it, and its keys there."""
        header = self.model_dump()
        header["game"] = {
            "_target_": self.game.target,
            "name": self.game.name,
        } | self.game.arguments
        network = header["network"]
        if network and not (any(network[key] for key in _NEWER_KEYS) or _adds_count(network)):
            for key in (*_NEWER_KEYS, "attach_count"):
                del network[key]
        if not self.learned_count or "extra_heads" in (network or ()):
            return 3, header
        del header["learned_count"]
        if self.records or self.learner not in LEARNERS:
            return 2, header
        del header["records"]
        return 1, header


def _adds_count(network: Mapping[str, Any]) -> bool:
    return bool(network.get("_target_") and network.get("final_count"))


def upgrade_network(network: Any) -> None:
    """Complete a stored `net`. Where it does not say so, a user's class got no count attached."""
    if isinstance(network, dict) and _adds_count(network):
        network.setdefault("attach_count", False)


@dataclass(frozen=True)
class Checkpoint:
    """Weights as NumPy arrays, so that they travel to any worker and device."""

    about: Description
    weights: dict[str, Array]

    @property
    def network(self) -> NetConfig:
        """The settings of its network, for a caller that knows that it has one."""
        assert self.about.network
        return self.about.network

    def scale(self, name: str) -> float:
        """Return its VALUE_SCALE or REWARD_SCALE, in units of the game's `return_scale`."""
        is_learned = self.network.learn_scale and name in self.weights
        return float(self.weights[name].flat[0]) if is_learned else 1.0

    def save(self, path: Path) -> None:
        """Write the file atomically, in the oldest version that can hold it."""
        version, header = self.about.stored()
        write_tensors(path, FORMAT, version, header, self.weights)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        """Read a checkpoint file, or the best checkpoint of a run folder."""
        if path.is_dir():
            if not (path / BEST).exists():
                raise InputError(f"{path} has no {BEST}. Name a run folder or a checkpoint file.")
            path /= BEST
        if not path.is_file():
            raise InputError(f"the checkpoint {path} does not exist. Check the path.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than a checkpoint may be (2 GB).")
        header, weights = read_tensors(path, FORMAT, VERSION)
        del header["format"], header["format_version"]
        upgrade_network(header.get("network"))
        try:
            about = Description.parse(header)
        except InputError as error:
            raise DamagedFileError(path, FORMAT, str(error).split(". ")[0]) from None
        if about.learner in LEARNERS:
            has_own_player = pkgutil.resolve_name(LEARNERS[about.learner]).player is not None
            if has_own_player != (about.network is None):
                raise DamagedFileError(path, FORMAT, "its network does not fit its learner")
        if not weights or not all(np.isfinite(array).all() for array in weights.values()):
            raise DamagedFileError(path, FORMAT, "its weights are missing or not finite")
        return cls(about, weights)

    def digest(self) -> str:
        """Return a short hash of the weights, which tells this network from any other."""
        digest = hashlib.sha256()
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()[:16]

    def game_for(self, source: str, chosen: GameConfig) -> GameConfig:
        """Return the game that the user chose, or else this checkpoint's if that is built in."""
        stored = self.about.game
        if stored.target and not chosen.chosen:
            remedy = f"add game._target_={clip(stored.target)}"
            raise untrusted(f"{source} plays a custom game", remedy)
        if stored.imports_module and not chosen.chosen:
            remedy = f"add game={clip(stored.label, 200)}"
            raise untrusted(f"{source} plays a custom environment", remedy)
        if chosen.chosen and chosen.label != stored.label:
            return chosen
        return stored.changed(**chosen.arguments)  # stored arguments are only data

    def require(
        self, source: str, game: GameConfig, net: NetConfig, trusted: Collection[str] = ()
    ) -> None:
        """Refuse another game, and code that the checkpoint names but the user has not."""
        if self.about.game.label != game.label:
            raise InputError(
                f"{source} plays {clip(self.about.game.label)}, not {game.label}. "
                "Use a checkpoint of the same game."
            )
        network = self.about.network or NetConfig()
        for name in network.classes:
            if name not in net.classes and name not in trusted:
                key = "net._target_" if name == network.target else "net.extra_heads"
                heads = ",".join(str(head.target) for head in network.extra_heads)
                names = name if name == network.target else f"[{heads}]"
                remedy = "add " + shell_words(f"{key}={clip(names, 200)}")
                raise untrusted(f"{source} holds a custom network", remedy)

    def require_board(self, source: str, game: Game) -> None:
        """Refuse a board that a classic learner was not trained on. Networks play any."""
        if self.about.network is None and str(game.board) not in self.about.boards:
            raise InputError(
                f"{source} was trained by {self.about.learner}, so it plays only "
                f"{clip(self.about.boards[0])}, not {game.board}. Use that board."
            )


def require_shapes(weights: Mapping[str, Array], wanted: Mapping[str, tuple[int, ...]]) -> None:
    """Refuse weights whose names or shapes are not the `wanted` ones."""
    for name in sorted(wanted.keys() | weights.keys()):
        stored = weights[name].shape if name in weights else None
        if stored != wanted.get(name):
            raise InputError(
                "the checkpoint's weights do not fit this network and board: "
                f"{clip(name)} has shape {stored}, not {wanted.get(name)}."
            )


def shipped() -> dict[str, Path]:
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
