"""`train`: start or resume a run, drive it to its end, and sum it up."""

import contextlib
import os
import secrets
from pathlib import Path

from azero.agents.specs import PlayerSettings, Roster
from azero.arena.panel import Panel
from azero.base.errors import AzeroError, InputError
from azero.base.files import new_folder, user_path
from azero.games.board import Board
from azero.net.checkpoint import Checkpoint
from azero.search.config import PlayRules
from azero.tracking import console, wording
from azero.tracking.report import write_report
from azero.tracking.summary import Summary
from azero.tracking.tracker import Tracker
from azero.training import resolve
from azero.training.config import TrainConfig
from azero.training.folder import damaged_files, locked, open_folder, record_start, refuse_foreign
from azero.training.judge import Judge
from azero.training.learner import DivergedError, Learner, MakeLearner
from azero.training.loop import run_iterations
from azero.training.state import Progress, State, holds_run
from azero.training.summary import measure_best


def train(config: TrainConfig, make_learner: MakeLearner) -> Path:
    """Train until the budget is spent, and return the run's folder.

    If `run_dir` holds a run, it goes on. Settings that `config` leaves unset then keep their
    stored values.
    """
    folder = user_path(config.run_dir) if config.run_dir else None
    fresh = None
    if folder is None or not holds_run(folder):
        fresh = resolve.for_new_run(config)  # this refuses bad settings before any folder is made
        folder = folder or new_folder(config.experiment.replace("/", "-"), "run_dir")
        refuse_foreign(folder)
    with locked(folder):
        stored, origin, warnings = None, None, list[str]()
        if fresh and not holds_run(folder):
            config, origin = fresh
            warnings += resolve.ignored_settings(config)
        else:
            stored, warnings = State.load(folder)
            warnings += damaged_files(folder, stored)
            config = resolve.for_resumed_run(config, stored.config)
        config = config.changed(run_dir=str(folder))
        with config.start_workers(config.device) as workers:
            brief = PlayRules(softening=1.0)  # these searches are too short to spread wider
            players = PlayerSettings(
                game=config.game, net=config.net, search=brief, device=config.device
            )
            panel = Panel(Roster([], players, config.boards), workers)
            goal = Panel(Roster([], players, [_largest(config)]), workers)
            judge = Judge(config, goal if config.selfplay.curriculum else panel)
            learner = make_learner(config, panel)
            state = stored or _first_state(config, learner, origin)
            state.config = config
            warnings += learner.restore(state.latest_weights, state.memory)
            for warning in warnings + open_folder(folder, state):
                console.warn(warning)
            try:
                summary = _finish(folder, state, learner, judge)
            except (KeyboardInterrupt, AzeroError) as error:
                if not isinstance(error, DivergedError | InputError):  # those would only come again
                    _say_how_to_go_on(folder, config)
                with contextlib.suppress(AzeroError):
                    write_report(folder)
                raise
        write_report(folder)
    _show(folder, state, summary)
    return folder


def _largest(config: TrainConfig) -> str:
    return max(reversed(config.boards), key=lambda board: Board.parse(board).cells)


def _first_state(config: TrainConfig, learner: Learner, origin: Checkpoint | None) -> State:
    weights = origin.weights if origin else learner.weights()
    run_id = os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6)  # a W&B sweep names its runs
    return State(config, Progress(run_id), weights, weights, {}, {})


def _finish(folder: Path, state: State, learner: Learner, judge: Judge) -> Summary:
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
    record_start(folder, state)
    with Tracker(folder, config.wandb, progress.wandb_id, config.model_dump(), spent) as tracker:
        run_iterations(folder, state, learner, judge, tracker)
        summary = measure_best(state, judge.panel)
        tracker.conclude(summary)
    summary.save(folder)
    return summary


def _say_how_to_go_on(folder: Path, config: TrainConfig) -> None:
    overrides = [wording.override(*item) for item in resolve.to_repeat(config).items()]
    again = wording.command("train", f"run_dir={folder}", *overrides)
    console.warn(f"stopped early. Every finished iteration is stored. To go on: {again}")


def _show(folder: Path, state: State, summary: Summary) -> None:
    progress, config = state.progress, state.config
    console.say(
        f"\nThe best player is from iteration {progress.best_iteration} of {progress.iteration}, "
        f"which took {wording.clock(progress.row['time/seconds'])}.\n"
    )
    if summary.matches:
        console.say(wording.matches_table(summary.matches, brief=True))
        console.say("Games start from two random moves, which may already decide them.")
    if summary.exams:
        console.say("\n" + "\n".join(map(str, summary.exams)))
    own = resolve.to_repeat(config)
    code = [wording.override(k, own[k]) for k in ("game._target_", "net._target_") if k in own]
    players, board = wording.override("players", [str(folder)]), _largest(config)
    console.say(f"\nReport: {folder / 'report.html'}\nTry next:")
    console.say("  " + wording.command("arena", players, *code))
    for command in ("analyze", "play"):
        console.say("  " + wording.command(command, f"player={folder}", f"board={board}", *code))
