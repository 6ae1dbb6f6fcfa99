"""Weights & Biases. It never prompts, and no failure of it stops the work."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from azero.base.errors import clip
from azero.base.settings import Settings, Texts
from azero.tracking.console import warn


class WandbConfig(Settings):
    """Where W&B files a run."""

    mode: Literal["auto", "online", "offline", "disabled"] = "auto"
    """auto: online if you are logged in, else offline. It heeds WANDB_MODE."""
    project: str | None = None
    """By default WANDB_PROJECT, or azero."""
    entity: str | None = None
    """Your team or user name."""
    name: str | None = None
    """By default the folder's name."""
    group: str | None = None
    """By default none, or the name of the sweep's folder."""
    tags: Texts = Field(default=[])
    """Labels for the run."""


class WandbRun:
    """One W&B run, whose files stay in `folder`. After a failure, it warns and does nothing."""

    def __init__(
        self, config: WandbConfig, folder: Path, job: str, run_id: str, settings: Mapping[str, Any]
    ) -> None:
        self._run: Any = None
        self._staging = folder / "wandb" / "staging"
        self._offline = True
        self.status = "disabled"
        if config.mode == "disabled":
            return
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        with self._guard():
            import wandb

            self._wandb: Any = wandb
            mode = choose_mode(config.mode)
            if mode == "disabled":
                return
            self._offline = mode == "offline"
            self._run = wandb.init(
                id=run_id,
                mode=mode,
                dir=folder.absolute(),
                job_type=job,
                config=dict(settings),
                project=config.project or os.environ.get("WANDB_PROJECT", "azero"),
                entity=config.entity,
                name=config.name or os.environ.get("WANDB_NAME", folder.resolve().name),
                group=config.group,
                tags=config.tags or None,
                resume=None if self._offline else "allow",
                allow_val_change=True,
                reinit="create_new",
                settings=wandb.Settings(
                    silent=True, console="off", init_timeout=30, x_disable_stats=self._offline
                ),
            )
            self._run.define_metric("*", step_metric="iteration")
            self.status = "offline" if self._offline else self._run.url

    def log(self, row: Mapping[str, Any], last: bool = False) -> None:
        """Log an iteration. The `last` one stays open for the closing tables and pictures."""
        if self._run:
            with self._guard():
                # An iteration is logged only after it is stored, so steps never go back on resume.
                self._run.log(dict(row), step=row["iteration"], commit=not last)

    def table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Log rows as a table."""
        if self._run and rows:
            with self._guard():
                data = [list(row.values()) for row in rows]
                self._run.log({name: self._wandb.Table(list(rows[0]), data)}, commit=False)

    def picture(self, name: str, pixels: Any) -> None:
        """Log a picture, given as an array [height, width, 4]."""
        if self._run:
            with self._guard():
                self._run.log({name: self._wandb.Image(pixels)}, commit=False)

    def model(self, path: Path, about: Mapping[str, Any]) -> None:
        """Log a checkpoint as the run's model artifact, with the alias `best`."""
        if self._run:
            with self._guard():
                artifact = self._wandb.Artifact(f"model-{self._run.id}", "model", metadata=about)
                artifact.add_file(str(path), skip_cache=True)
                self._run.log_artifact(artifact, aliases=["best"])

    def finish(self, exit_code: int = 0) -> None:
        """End the run. The next job of a sweep can then start its own."""
        run, self._run = self._run, None
        if run:
            with self._guard():
                run.finish(exit_code)
                if not self._offline:  # offline, `wandb sync` still needs the staged copies
                    shutil.rmtree(self._staging, ignore_errors=True)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        """Turn failures into a warning. Keep staged copies of artifacts in the run's folder."""
        before = os.environ.get("WANDB_DATA_DIR")
        os.environ["WANDB_DATA_DIR"] = str(self._staging.absolute())
        try:
            yield
        except Exception as error:
            warn(f"W&B failed, so the work goes on without it: {clip(str(error), 200)}")
            self.status = "failed"
            self.finish(1)
        finally:
            if before is None:
                os.environ.pop("WANDB_DATA_DIR", None)
            else:
                os.environ["WANDB_DATA_DIR"] = before


def choose_mode(wanted: str) -> Literal["online", "offline", "disabled"]:
    """Decide without asking the server or the user. `wandb.init` would raise or prompt."""
    import wandb
    from wandb.sdk.lib import wbauth

    if wanted == "offline":
        return "offline"
    settings = wandb.Settings(silent=True)
    settings.update_from_system_settings()
    settings.update_from_env_vars(dict(os.environ))
    if wanted == "auto" and settings.mode in ("disabled", "offline", "dryrun"):
        return "disabled" if settings.mode == "disabled" else "offline"
    token = settings.api_key or settings.identity_token_file
    if token or wbauth.read_netrc_auth(host=settings.base_url):
        return "online"
    if wanted == "online":
        warn("you are not logged in to W&B, so this run is offline. `wandb login` logs you in.")
    return "offline"
