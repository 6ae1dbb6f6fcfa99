"""Drive a run whose settings are resolved: set its parts up, loop, and measure the result."""

import contextlib
from functools import partial
from pathlib import Path

from azero.base.errors import AzeroError, InputError
from azero.base.jit import on_first_compile
from azero.base.own_code import source_digests
from azero.base.plugins import load_target, naming_own_code
from azero.learners.catalog import make_learner
from azero.learners.learner import DivergedError, Learner, Setup
from azero.run import advice
from azero.run.closing import measure_best
from azero.run.folder import open_folder, record_start
from azero.run.head_start import start_compiling
from azero.run.judge import Judge
from azero.run.loop import run_iterations
from azero.run.probe import start_curve
from azero.run.recent_games import recent_games
from azero.run.resolve import Resolved
from azero.run.resuming import own_classes
from azero.run.state import Progress, State
from azero.run.tracking import console
from azero.run.tracking.page import NAME
from azero.run.tracking.run_page import RunPage
from azero.run.tracking.summary import Summary
from azero.run.tracking.tracker import Tracker
from azero.run.tracking.wandb_run import new_run_id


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
                advice.say_how_to_go_on(folder, config)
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
