"""The settings that a larger machine would get, for benchmarks on a small one."""

import shlex
from typing import Any
from unittest import mock

from azero.cli.train import COMMAND
from azero.config.resolve import resolve

_SIZES = (
    *("selfplay.jobs", "selfplay.first_jobs", "selfplay.first_games", "selfplay.games"),
    *("selfplay.growth", "selfplay.lag", "trainer.max_batch_size"),
)


def settings_on(cores: int, device: str, overrides: str) -> Any:
    """Return the complete settings of a new run on such a machine."""
    with (
        mock.patch("azero.config.resolve.resolve_device", return_value=device),
        mock.patch("azero.inference.device.core_count", return_value=cores),
        mock.patch("azero.learners.alphazero.sizes.core_count", return_value=cores),
        mock.patch("azero.learners.alphazero.scaling.core_count", return_value=cores),
    ):
        return resolve(COMMAND.read(shlex.split(overrides))).config


def sizes_on(cores: int, device: str, overrides: str) -> str:
    """Return overrides for all of those settings that bear on what is learned."""
    values = settings_on(cores, device, overrides).flat()
    return " ".join(f"{key}={values[key]}" for key in _SIZES if values[key] is not None)
