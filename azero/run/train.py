"""`train`: start or resume a run, set its parts up, drive it to its end, and sum it up."""

import contextlib
import os
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from azero.agents.spec import read_spec
from azero.base.errors import AzeroError, InputError
from azero.base.files import new_folder, user_path
from azero.base.jit import CompileWatch
from azero.base.plugins import load_target, naming_own_code
from azero.base.settings import listed
from azero.base.shell import command, override, path_text
from azero.base.user_code import source_digests
from azero.config.given import Given
from azero.config.resolve import Resolved, requested, resolve
from azero.config.resuming import own_classes, to_repeat
from azero.config.settings import RunSettings
from azero.games.board import largest_board
from azero.games.game import Game
from azero.learners.learner import DivergedError, Learner, Setup, make_learner
from azero.net.checkpoint import BEST
from azero.run.evaluation.closing import measure_best, show_summary
from azero.run.evaluation.judge import Judge
from azero.run.evaluation.probe import start_curve
from azero.run.folder import PAGE, damaged_files, locked, open_folder, record_start, refuse_foreign
from azero.run.growing import first_weights
from azero.run.loop import run_iterations
from azero.run.state import Progress, State, holds_run
from azero.run.tracking import console
from azero.run.tracking.summary import Summary
from azero.run.tracking.tracker import Page, Tracker
from azero.run.tracking.wandb_run import new_run_id
from azero.workers.pool import Pool

_TO_PLAY = ("game.name", "game._target_", "net._target_", "net.extra_heads", "learner")
"""The classes without which a checkpoint cannot play."""
MakePage = Callable[[Path, RunSettings, str, list[Game]], Page]
"""From a run's folder, its settings, its budget in words and its games."""


def train(given: Given, make_page: MakePage) -> Path:
    """Train until the budget is spent, and return the run's folder.

    If `run_dir` holds a run, it goes on, with its stored values for the keys that are not given.
    """
    asked = requested(given)
    folder = user_path(asked.run_dir) if asked.run_dir else None
    start = None
    if folder is None or not holds_run(folder):
        start = resolve(given)  # this refuses bad settings before any folder is made
        folder = folder or new_folder(asked.experiment.replace("/", "-"), "run_dir")
        refuse_foreign(folder)
    with locked(folder):
        stored = None
        damage = list[str]()
        if start is None or holds_run(folder):
            stored, damage = State.load(folder)
            start = resolve(given, stored.settings)
            damage += damaged_files(folder, stored)
        console.warn_all([*damage, *start.warnings])
        start = replace(start, config=start.config.changed(run_dir=str(folder)))
        state, summary = _drive(folder, start, stored if start.resumes else None, make_page)
    show_summary(state, summary)
    say_what_to_try(folder, start.config)
    return folder


def preview(given: Given) -> Resolved:
    """Return the settings that `train` would use, and change nothing."""
    run_dir = requested(given).run_dir
    if run_dir and holds_run(user_path(run_dir)):
        return resolve(given, State.load(user_path(run_dir))[0].settings)
    return resolve(given)


def _drive(
    folder: Path, start: Resolved, stored: State | None, make_page: MakePage
) -> tuple[State, Summary]:
    """Go on from the stored state, or else begin."""
    config = start.config
    code = source_digests(map(load_target, own_classes(config)))
    if stored:
        _name_changed_code(stored.progress, code)
    explain = partial(console.say, "Compiling for this machine, which can take a minute.")
    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(config.start_workers(config.device))
        stack.callback(CompileWatch(explain).close)
        if config.kind and config.kind.head_start and isinstance(workers, Pool):
            pkgutil.resolve_name(config.kind.head_start)(config, workers)
        judge = Judge(config, workers)
        setup = Setup(config, judge.factory.games, workers, folder, judge.factory, stack)
        learner = make_learner(config.learner, config.learner_arguments, setup)
        state = stored or _first_state(start, learner)
        state.settings = start
        state.progress.learned_count = learner.learned_count
        start_curve(state)
        if state.progress.net_size:
            learner.grow(state.net)
        warnings = learner.restore(state.latest_weights, state.learner_state)
        console.warn_all([*warnings, *open_folder(folder, state)])
        state.progress.code = code  # it is stored with the next iteration
        page = make_page(folder, config, config.budget.describe(judge.can_prove), setup.games)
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


def _name_changed_code(progress: Progress, code: dict[str, str]) -> None:
    changed = [name for name, digest in code.items() if progress.code.get(name, digest) != digest]
    if changed:
        console.warn(
            f"{', '.join(sorted(changed))} changed after iteration {progress.iteration}. The run "
            "goes on with the new code, and with the weights and samples that the old code made."
        )


def _first_state(start: Resolved, learner: Learner) -> State:
    weights = first_weights(start.origin, learner) if start.origin else learner.weights()
    records = [*(start.origin.about.records if start.origin else []), *learner.records]
    progress = Progress(new_run_id(), records=records)
    return State(start.config, progress, weights, weights, {}, {})


def _finish(folder: Path, state: State, learner: Learner, judge: Judge, page: Page) -> Summary:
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
    for line in state.settings.listing():
        console.say(line)
    console.say(f"Watch it in a browser: {folder / PAGE}")
    record_start(folder, state)
    page.show_start(spent)
    # Compile and start everything before the clock runs, so that runs compare fairly.
    judge.warm_up()  # first, as a worker is still compiling what the learner needs
    console.warn_all(learner.warm_up(state.latest))
    settings = config.model_dump()
    with Tracker(folder, config.wandb, progress.wandb_id, settings, spent, page) as tracker:
        learner.setup.workers.wait_until_warm()  # only now, as W&B is slow to load too
        run_iterations(folder, state, learner, judge, tracker)
        summary = measure_best(state, judge)
        summary.save(folder)  # first, as W&B may keep us waiting
        tracker.conclude(summary)
    return summary


def say_how_to_go_on(folder: Path, config: RunSettings) -> None:
    keys = {"run_dir": path_text(folder), **to_repeat(config)}
    again = command("train", *(override(key, value) for key, value in keys.items()))
    console.warn(f"stopped early. Every finished iteration is stored. To go on: {again}")


def say_what_to_try(folder: Path, config: RunSettings) -> None:
    """Print the commands that use the finished run."""
    code = [override(key, value) for key, value in to_repeat(config).items() if key in _TO_PLAY]
    player, board = _as_player(folder), largest_board(config.boards)
    console.say(f"\nReport: {folder / PAGE}\nTry next:")
    console.say("  " + command("arena", override("players", [player]), *code))
    for name in ("analyze", "play"):
        console.say("  " + command(name, override("player", player), f"board={board}", *code))


def report_command(folders: Sequence[Path], configs: Sequence[RunSettings]) -> str:
    """Return the command that compares some runs, with the classes that it needs to play them."""
    words = [override("runs", [path_text(folder) for folder in folders])]
    classes = [config.game.own_code for config in configs if config.game.own_code]
    keys = [key for key in _TO_PLAY if not key.startswith("game.")]
    values = [to_repeat(config).get(key) for config in configs for key in keys]
    classes += [name for value in values for name in listed(value) if "." in name]
    if classes:
        words.append(override("trust", list(dict.fromkeys(classes))))
    return command("report", *words)


def _as_player(folder: Path) -> str:
    """Return the shortest spec that means this run, even if its folder is called `rules`."""
    text = path_text(folder)
    best = folder / BEST
    for spec in (text, f".{os.sep}{text}"):
        with contextlib.suppress(InputError):
            meant = read_spec(spec).path
            if meant and meant.resolve() in (folder.resolve(), best.resolve()):
                return spec
    return path_text(best.absolute())
