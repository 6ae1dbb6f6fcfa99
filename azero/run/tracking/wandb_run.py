"""Weights & Biases. It never prompts, and no failure of it stops the work."""

import contextlib
import os
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from azero.base.files import user_path
from azero.base.user_code import describe
from azero.config.settings import WandbConfig
from azero.run.tracking.console import Bar, warn

_TIMEOUTS = {"init_timeout": 15, "finish_timeout": 20}
"""Seconds. W&B's own variables, such as WANDB_FINISH_TIMEOUT, take their place."""


def start_run(wanted: str, run_id: str, **options: Any) -> Any:
    """Return a `wandb.Run` with the `options` of `wandb.init`, or None if W&B is disabled."""
    import wandb

    mode = choose_mode(wanted)
    if mode == "disabled":
        return None
    if mode == "online":
        try:
            with Bar("waiting for W&B", 1):
                return _init("online", run_id, options)
        except Exception as error:
            warn(
                "W&B could not start online, so this run is offline, and `wandb sync` can send "
                f"it later. {describe(error)}"
            )
            wandb.setup().assert_service().inform_finish(run_id)  # else the id stays in use
    return _init("offline", run_id, options)


def _init(mode: Literal["online", "offline"], run_id: str, options: dict[str, Any]) -> Any:
    import wandb

    timeouts: dict[str, Any] = {
        name: float(os.environ.get(f"WANDB_{name.upper()}") or seconds)
        for name, seconds in _TIMEOUTS.items()
    }
    settings = wandb.Settings(
        silent=True,
        console="off",
        x_disable_stats=mode == "offline",
        finish_timeout_raises=True,
        **timeouts,
    )
    return wandb.init(
        id=run_id,
        mode=mode,
        resume="allow",  # offline too, or a sync would replace the history of earlier starts
        allow_val_change=True,
        reinit="create_new",
        settings=settings,
        **options,
    )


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


_used_ids: set[str] = set()


class WandbRun:
    """One W&B run, whose files stay in `folder`. After a failure, it warns and does nothing."""

    def __init__(
        self, config: WandbConfig, folder: Path, job: str, run_id: str, settings: Mapping[str, Any]
    ) -> None:
        self._run: Any = None
        self._staging = folder / "wandb" / "staging"
        self._staged: list[Path] = []
        self.status = "disabled"
        if config.mode == "disabled":
            return
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        if not os.access(user_path("~"), os.W_OK):  # W&B would pour its log into the terminal
            os.environ.setdefault("WANDB_CACHE_DIR", str(folder.absolute() / "wandb" / "cache"))
        with self._guard():
            import wandb

            self._wandb: Any = wandb
            self._run = start_run(
                config.mode,
                run_id,
                dir=folder.absolute(),
                job_type=job,
                config=dict(settings),
                project=config.project or os.environ.get("WANDB_PROJECT", "azero"),
                entity=config.entity,
                name=config.name or os.environ.get("WANDB_NAME", folder.resolve().name),
                group=config.group,
                tags=config.tags or None,
            )
            if self._run:
                self._run.define_metric("*", step_metric="iteration")
                self.status = "offline" if self._run.offline else self._run.url

    @property
    def active(self) -> bool:
        return self._run is not None and self.status != "failed"

    def log(self, row: Mapping[str, Any], last: bool = False) -> None:
        """Log an iteration. The `last` one stays open for the closing tables and pictures."""
        if self.active:
            with self._guard():
                # An iteration is logged only after it is stored, so steps never go back on resume.
                self._run.log(dict(row), step=row["iteration"], commit=not last)

    def table(self, name: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if self.active and rows:
            with self._guard():
                data = [list(row.values()) for row in rows]
                self._run.log({name: self._wandb.Table(list(rows[0]), data)}, commit=False)

    def summarize(self, findings: Mapping[str, Any]) -> None:
        """Add texts and numbers to the run's summary."""
        if self.active:
            with self._guard():
                self._run.summary.update(dict(findings))

    def picture(self, name: str, pixels: Any) -> None:
        """Log a picture, given as an array [height, width, 4]."""
        if self.active:
            with self._guard():
                self._run.log({name: self._wandb.Image(pixels)}, commit=False)

    def model(self, path: Path, about: Mapping[str, Any]) -> None:
        """Log a checkpoint as the run's model artifact, with the alias `best`."""
        if self.active:
            with self._guard():
                artifact = self._wandb.Artifact(f"model-{self._run.id}", "model", metadata=about)
                entry = artifact.add_file(str(path), skip_cache=True)
                self._staged.append(Path(entry.local_path))
                self._run.log_artifact(artifact, aliases=["best"])

    def finish(self, exit_code: int = 0) -> None:
        """End the run, in a limited time. The next job of a sweep can then start its own."""
        run, self._run = self._run, None
        if run is None:
            return
        offline, log = run.offline, Path(run.dir).parent
        with self._guard(), Bar("waiting for W&B", 1):
            try:
                run.finish(exit_code)
            except TimeoutError:
                warn(
                    "W&B's server did not take everything in time. To send the rest, give this "
                    f"folder to `wandb sync --include-online`: {log}"
                )
            else:
                for path in [] if offline else self._staged:  # earlier starts' still await a sync
                    path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        """Turn failures into a warning. Keep staged copies of artifacts in the run's folder."""
        before = os.environ.get("WANDB_DATA_DIR")
        os.environ["WANDB_DATA_DIR"] = str(self._staging.absolute())
        try:
            yield
        except Exception as error:
            if self.status != "failed":
                warn(f"W&B failed, so the work goes on without it: {describe(error)}")
            self.status = "failed"
        finally:
            if before is None:
                os.environ.pop("WANDB_DATA_DIR", None)
            else:
                os.environ["WANDB_DATA_DIR"] = before


def new_run_id() -> str:
    """Return the id of a new run. WANDB_RUN_ID, which `wandb agent` sets, serves only one."""
    inherited = os.environ.get("WANDB_RUN_ID")
    users_own = getattr(sys.modules.get("wandb"), "run", None)
    if inherited in _used_ids or (users_own and users_own.id == inherited):
        drop_inherited_id()
    elif inherited:
        _used_ids.add(inherited)
        return inherited
    return secrets.token_hex(6)


def drop_inherited_id() -> None:
    """Give all later runs ids of their own, also in the processes that this one starts."""
    if os.environ.pop("WANDB_RUN_ID", None):
        warn("WANDB_RUN_ID can name only one run, so the runs from here on get ids of their own.")
        # While W&B sees one of its own sweeps, it gives that sweep's id to every run.
        if os.environ.pop("WANDB_SWEEP_ID", None) and "wandb" in sys.modules:
            sys.modules["wandb"].setup().settings.sweep_id = None
