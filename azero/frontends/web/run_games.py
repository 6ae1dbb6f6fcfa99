"""A run's latest games of self-play, as matches for the page."""

from pathlib import Path

from azero.base.errors import InputError, clip
from azero.frontends.common.session import Session
from azero.frontends.web.saved_games import SavedMatch
from azero.games.formats import Transcript
from azero.net.checkpoint import LATEST, Checkpoint
from azero.run.selfplay_games import SelfPlayGame, read_selfplay_games, replay_files
from azero.run.tracking import console

MAX_ITERATIONS = 10


def is_run(path: Path) -> bool:
    """Tell a run's folder from an arena's, which may have been written into it."""
    return (path / LATEST).is_file() and not (path / "games.jsonl").exists()


def read_run(folder: Path, session: Session) -> list[SavedMatch]:
    """Return a match for each board of the last iterations, the newest first."""
    label = Checkpoint.load(folder / LATEST).about.game.label
    if label not in session.games:
        raise InputError(f"{folder} plays a custom game. If you trust it, add game={clip(label)}")
    matches: dict[tuple[int, str], SavedMatch] = {}
    left_out = 0
    for iteration, path in list(replay_files(folder).items())[::-1][:MAX_ITERATIONS]:
        for game in read_selfplay_games(path, iteration, lambda b: session.setup(label, b).game):
            if not game.from_start:
                left_out += 1
                continue
            empty = SavedMatch(session, label, game.board, f"iteration {iteration}")
            matches.setdefault((iteration, game.board), empty).add(_transcript(game))
    if left_out:
        console.warn(f"{left_out:,} games began where a plug-in chose, and are not listed.")
    if not matches:
        raise InputError(
            f"{folder} holds no whole games of self-play. Let it play some with azero arena, "
            "and review that folder."
        )
    return list(matches.values())


def _transcript(game: SelfPlayGame) -> Transcript:
    return Transcript(" ".join(game.moves), result=game.result, opening_plies=game.opening_plies)
