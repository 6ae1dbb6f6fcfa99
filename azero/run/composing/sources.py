"""Where Hydra finds configs: in the user's folders, in azero's own, and in the catalogue."""

from collections.abc import Collection, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import OmegaConf

from azero.base.catalog import GAMES, LEARNERS, OPENSPIEL, RULES
from azero.run.composing.files import for_hydra, read_config
from azero.run.given import names_class

USER, SHIPPED = "user", "azero"
PRIMARY = "_command_"
"""The name of the config that every composition starts from."""
_CATALOG = {"game": GAMES, "search": RULES, "learner": LEARNERS}
_GLOBAL = ("experiment", "experiment_learner", "recipe", "learner")
"""Files in these groups may set any key."""
_RECORDS = ("config.yaml", "multirun.yaml")
"""What runs and sweeps leave behind."""


def sources(
    primary: Mapping[str, Any], folders: Collection[Path], plain_keys: Collection[str]
) -> list[ConfigSource]:
    """Return the places to look, the user's first. None takes one of `plain_keys` for a group."""
    folders = [*folders, Path.cwd() / "conf", Path.cwd()]
    return [
        *(FolderSource(USER, folder, plain_keys) for folder in folders if folder.is_dir()),
        FolderSource(SHIPPED, Path(str(resources.files("azero._conf"))), plain_keys),
        CatalogSource(primary, plain_keys),
    ]


class FolderSource(FileConfigSource):
    """YAML files. Experiments and recipes need no header and no name."""

    def __init__(self, provider: str, folder: Path, plain_keys: Collection[str]) -> None:
        super().__init__(provider, f"file://{folder}")
        self._plain_keys = plain_keys

    def is_group(self, config_path: str) -> bool:
        """Only a folder of configs is a group. Else `./net` would capture the key `net`."""
        if config_path in self._plain_keys or not super().is_group(config_path):
            return False
        files = Path(self.path, config_path).glob("*.yaml")
        return any(file.name not in _RECORDS for file in files)

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        text, config = read_config(path)
        header, group = self._get_header_dict(text), config_path.partition("/")[0]
        if group in _GLOBAL:
            header["package"] = header["package"] or "_global_"
        if header["package"] == "_global_":
            config = for_hydra(config, path, group)
        if group in ("experiment", "recipe"):
            config.setdefault(group, path.stem)
        return ConfigResult(self.provider, f"file://{self.path}", config, header)


class CatalogSource(ConfigSource):
    """The primary config, and a choice for each game, rule and learner, or `module.Class`."""

    def __init__(self, primary: Mapping[str, Any], plain_keys: Collection[str]) -> None:
        super().__init__(SHIPPED, "catalog://")
        self._primary, self._plain_keys = dict(primary), plain_keys

    @staticmethod
    def scheme() -> str:
        return "catalog"

    def available(self) -> bool:
        return True

    def is_group(self, config_path: str) -> bool:
        return config_path in _CATALOG and config_path not in self._plain_keys

    def is_config(self, config_path: str) -> bool:
        return self._values(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        config = OmegaConf.create(self._values(config_path) or {})
        return ConfigResult(self.provider, "catalog://", config, {"package": "_global_"})

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        return [] if results_filter is ObjectType.GROUP else sorted(_CATALOG[config_path])

    def _values(self, config_path: str) -> dict[str, Any] | None:
        group, _, choice = config_path.removesuffix(".yaml").partition("/")
        if group == PRIMARY:
            return self._primary
        if group == "game" and choice.startswith(OPENSPIEL):
            return {"game": {"name": choice}}
        if group not in _CATALOG or not (choice in _CATALOG[group] or names_class(choice)):
            return None
        if group == "learner":
            return {"learner": choice}
        return {group: {"name" if choice in _CATALOG[group] else "_target_": choice}}
