"""Hydra's view of the user's own config folders."""

from pathlib import Path

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import DictConfig, OmegaConf

from azero.base.errors import InputError
from azero.base.text import decode

SCHEME = "user"
MAX_BYTES = 100_000
_RECORDS = ("config.yaml", "multirun.yaml")
"""What runs and sweeps leave behind."""


class UserConfigSource(FileConfigSource):
    """Reads YAML in any usual encoding. Experiments and recipes need no header and no name."""

    @staticmethod
    def scheme() -> str:
        return SCHEME

    def available(self) -> bool:
        return Path(self.path).is_dir()

    def is_group(self, config_path: str) -> bool:
        """Only a folder of configs is a group. Else `./runs` would capture the key `runs`."""
        files = Path(self.path, config_path).glob("*.yaml") if super().is_group(config_path) else []
        return any(file.name not in _RECORDS for file in files)

    def load_config(self, config_path: str) -> ConfigResult:
        path = Path(self.path, self._normalize_file_name(config_path))
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path} is over {MAX_BYTES // 1000} kB, too large for a config.")
            text = decode(path.read_bytes()).replace("\xa0", " ")
            config = OmegaConf.create(text)
        except (OSError, yaml.YAMLError, AssertionError, RecursionError) as error:
            raise InputError(f"cannot read {path}: {_problem(error)}.") from None
        if not isinstance(config, DictConfig):
            raise InputError(f"{path} must hold settings, as in `boards: [3x3]`.")
        header = self._get_header_dict(text)
        if (group := config_path.partition("/")[0]) in ("experiment", "recipe"):
            header["package"] = header["package"] or "_global_"
            config.setdefault(group, path.stem)
        return ConfigResult(self.provider, f"{SCHEME}://{self.path}", config, header)


def _problem(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}"
    return getattr(error, "strerror", None) or "it is not YAML"
