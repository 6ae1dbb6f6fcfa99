"""`train`: start or resume a run, set its parts up, drive it to its end, and sum it up."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from azero.agents.spec import read_spec
from azero.base.errors import AzeroError, InputError
from azero.base.files import new_folder, user_path
from azero.base.jit import on_first_compile
from azero.base.plugins import load_target, naming_own_code
from azero.base.shell import command, override, path_text
from azero.base.user_code import source_digests
from azero.config.given import Given
from azero.config.resolve import Resolved, requested, resolve
from azero.config.resuming import own_classes, to_repeat
from azero.config.settings import RunConfig
from azero.games.board import largest_board
from azero.learners.learner import DivergedError, Learner, Setup, make_learner
from azero.net.checkpoint import BEST
from azero.reports import page
from azero.reports.page import NAME
from azero.reports.run_page import RunPage
from azero.reports.shown_games import recent_games
from azero.run.evaluation.closing import measure_best, show_summary
from azero.run.evaluation.judge import Judge
from azero.run.evaluation.probe import start_curve
from azero.run.folder import damaged_files, locked, open_folder, record_start, refuse_foreign
from azero.run.head_start import start_compiling
from azero.run.loop import run_iterations
from azero.run.state import Progress, State, holds_run
from azero.run.tracking import console
from azero.run.tracking.summary import Summary
from azero.run.tracking.tracker import Tracker
from azero.run.tracking.wandb_run import new_run_id


def train(given: Given) -> Path:
    """Train until the budget is spent, and return the run's folder.

    If `run_dir` holds a run, it goes on, with its stored values for the keys that are not given.
    """
    asked = requested(given, RunConfig)
    folder = user_path(asked.run_dir) if asked.run_dir else None
    start = None
    if folder is None or not holds_run(folder):
        start = resolve(given, None)  # this refuses bad settings before any folder is made
        folder = folder or new_folder(asked.experiment.replace("/", "-"), "run_dir")
        refuse_foreign(folder)
    with locked(folder):
        damage = list[str]()
        if start is None or holds_run(folder):
            stored, damage = State.load(folder)
            start = resolve(given, stored)
            damage += damaged_files(folder, stored)
        for warning in [*damage, *start.warnings]:
            console.warn(warning)
        config = start.config.changed(run_dir=str(folder))
        state, summary = drive(folder, replace(start, config=config))
    show_summary(state, summary)
    say_what_to_try(folder, config)
    return folder


def drive(folder: Path, start: Resolved) -> tuple[State, Summary]:
    """Go on from the stored state, or else begin."""
    config = start.config
    code = source_digests(map(load_target, own_classes(config)))
    if start.stored:
        _name_changed_code(start.stored.progress, code)
    with config.start_workers(config.device) as workers, on_first_compile(_explain_wait):
        start_compiling(config, workers)
        judge = Judge(config, workers)
        setup = Setup(config, judge.factory.games, workers, folder, judge.factory)
        learner = make_learner(config.learner, config.learner_arguments, setup)
        state = start.stored or _first_state(start, learner)
        state.config = config
        start_curve(state)
        warnings = learner.restore(state.latest_weights, state.learner_state)
        for warning in [*warnings, *open_folder(folder, state)]:
            console.warn(warning)
        state.progress.code = code  # it is stored with the next iteration
        budget = config.budget.describe(judge.can_prove)
        games = partial(recent_games, folder, judge.factory.games)
        page = RunPage(folder, config.model_dump(), budget, games)
        try:
            with naming_own_code():
                summary = _finish(folder, state, learner, judge, page)
        except (KeyboardInterrupt, AzeroError) as error:
            if not isinstance(error, DivergedError | InputError):  # those would only come again
                say_how_to_go_on(folder, config)
            with contextlib.suppress(AzeroError):
                page.show_stop(state.progress.spent(config))
            raise
    page.show_end(summary)
    return state, summary


def _explain_wait() -> None:
    console.say("Compiling for this machine, which can take half a minute.")


def _name_changed_code(progress: Progress, code: dict[str, str]) -> None:
    if changed := [
        name for name, digest in code.items() if progress.code.get(name, digest) != digest
    ]:
        console.warn(
            f"{', '.join(sorted(changed))} changed after iteration {progress.iteration}. The run "
            "goes on with the new code, and with the weights and samples that the old code made."
        )


def _first_state(start: Resolved, learner: Learner) -> State:
    origin = start.origin
    weights = origin.weights if origin else learner.weights()
    records = [*(origin.about.records if origin else []), *learner.records]
    progress = Progress(new_run_id(), records=records, given=start.given)
    return State(start.config, progress, weights, weights, {}, {})


def _finish(folder: Path, state: State, learner: Learner, judge: Judge, page: RunPage) -> Summary:
    config, progress = state.config, state.progress
    spent, summary = progress.spent(config), Summary.load(folder)
    if spent >= 1 and summary and summary.iteration == progress.iteration:
        console.say(f"The run in {folder} is finished. A larger budget extends it.")
        return summary
    verb = f"Resuming after iteration {progress.iteration}" if progress.iteration else "Training"
    console.say(
        f"{verb}: {config.learner} on {config.game.label} {', '.join(config.boards)}, "
        f"on {config.device}, in {folder}"
    )
    console.say(f"Budget: {config.budget.describe(judge.can_prove)}")
    console.say(f"Watch it in a browser: {folder / NAME}")
    record_start(folder, state)
    page.show_start(spent)
    _warm_up(state, learner, judge)
    with Tracker(
        folder, config.wandb, progress.wandb_id, config.model_dump(), spent, page
    ) as tracker:
        run_iterations(folder, state, learner, judge, tracker)
        summary = measure_best(state, judge)
        summary.save(folder)  # first, as W&B may keep us waiting
        tracker.conclude(summary)
    return summary


def _warm_up(state: State, learner: Learner, judge: Judge) -> None:
    """Load, compile and start everything before the clock runs, so that runs compare fairly."""
    judge.warm_up()  # first, as a worker is still compiling what the learner needs
    for warning in learner.warm_up(state.latest):
        console.warn(warning)


_TO_PLAY = ("game._target_", "net._target_", "learner")
"""The classes without which a checkpoint cannot play."""


def say_how_to_go_on(folder: Path, config: RunConfig) -> None:
    """Print the command that resumes the run."""
    keys = {"run_dir": path_text(folder), **to_repeat(config)}
    again = command("train", *(override(key, value) for key, value in keys.items()))
    console.warn(f"stopped early. Every finished iteration is stored. To go on: {again}")


def say_what_to_try(folder: Path, config: RunConfig) -> None:
    """Print the commands that use the finished run."""
    code = [override(key, value) for key, value in to_repeat(config).items() if key in _TO_PLAY]
    player, board = _as_player(folder), largest_board(config.boards)
    console.say(f"\nReport: {folder / page.NAME}\nTry next:")
    console.say("  " + command("arena", override("players", [player]), *code))
    for name in ("analyze", "play"):
        console.say("  " + command(name, override("player", player), f"board={board}", *code))


def report_command(folders: Sequence[Path], configs: Sequence[RunConfig]) -> str:
    """Return the command that compares some runs, with the classes that it needs to play them."""
    words = [override("runs", [path_text(folder) for folder in folders])]
    own = [name for one in configs for key, name in to_repeat(one).items() if key in _TO_PLAY]
    if own:
        words.append(override("trust", list(dict.fromkeys(own))))
    return command("report", *words)


def _as_player(folder: Path) -> str:
    """Return the shortest spec that means this run, even if its folder is called `rules`."""
    text, best = path_text(folder), folder / BEST
    for spec in (text, f".{os.sep}{text}"):
        with contextlib.suppress(InputError):
            found = read_spec(spec).path
            if found and found.resolve() in (folder.resolve(), best.resolve()):
                return spec
    return path_text(best.absolute())
