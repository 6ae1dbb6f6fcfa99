"""Start a W&B run: online if that works, else offline. No wait for the server is endless."""

import os
from typing import Any, Literal

from azero.base.tracebacks import describe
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
