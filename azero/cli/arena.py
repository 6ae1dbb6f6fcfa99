"""`azero arena`."""

import contextlib
import secrets
from typing import Annotated, Any

from pydantic import Field

from azero.arena.output import GameLog, guard_folder, write_outcome
from azero.arena.results import flat_result
from azero.arena.settings import TournamentConfig
from azero.arena.tournament import Tournament
from azero.base.errors import AzeroError
from azero.base.files import make_folder, new_folder, user_path
from azero.base.plugins import own_code_error
from azero.cli.command import Command
from azero.config.settings import WANDB_OFF, WandbConfig
from azero.reports.compute import RatingRows
from azero.run.tracking import console, wording
from azero.run.tracking.wandb_run import WandbRun
from azero.workers.cluster import ClusterSettings

USAGE = """
    usage: azero arena players=[A,B,...] [key=value ...]

    Play matches, rate the players, and examine them against perfect play.
    A player is random, rules, rules:ordered, minimax, minimax:D, mcts:N, untrained:N,
    engine:COMMAND, gtp:COMMAND, uci:COMMAND, your own Agent as module.Class, or a checkpoint or run
    folder as PATH or PATH:N (N simulations; 0: no search).
    PATH may be a sweep's folder or a pattern. PATH:N:KEY=VALUE gives it a search key of its own.

      azero arena 'players=[runs/sizes]'
      azero arena 'players=[rules,random]' 'boards=[3x3,5x5]' games=10000 opening_plies=0
      azero arena 'players=[runs/SWEEP]' ladder=true 'simulations=[0,16]' anchor=random
"""
_MAX_MATCHES_SHOWN = 100


class ArenaConfig(ClusterSettings, TournamentConfig):
    """A tournament, and where its results go."""

    out: str | None = Field(default=None, min_length=1)
    """The folder for the results and the games, also as SGF or PGN. By default in runs/."""
    wandb: Annotated[WandbConfig, WANDB_OFF] = WandbConfig(mode="disabled")


def arena(config: ArenaConfig) -> None:
    """Play the tournament. Whatever stops it, the games so far are shown and stored."""
    out = config.out
    if out:
        guard_folder(user_path(out), user_path(config.instances or config.openings))
    tournament = Tournament(config, place=config)
    console.warn_all(tournament.warnings)
    ratings = RatingRows(tournament)
    outcome = tournament.outcome
    settings = _settings(tournament)
    folder = make_folder(user_path(out), "out") if out else new_folder("arena", "out")
    with GameLog(folder) as log:
        try:
            _play(config, tournament, log, ratings)
        except BaseException as error:
            if outcome.results:
                reason = str(own_code_error(error) or error) or "interrupted"
                _try_to_keep(log, ratings, settings, reason)
            elif not out:
                with contextlib.suppress(OSError):
                    folder.rmdir()
            raise
        rows = ratings.rows()
        write_outcome(log, outcome, rows, settings)
    console.warn_all(log.complaints)
    if outcome.verdicts:
        console.say(wording.verdicts_table(outcome.verdicts, ratings.labels) + "\n")
    console.say(f"The results and all games are in {folder}")
    run = WandbRun(config.wandb, folder, "arena", secrets.token_hex(6), settings)
    run.table("arena", [flat_result(result) for result in outcome.results])
    run.table("ratings", rows)
    run.finish()


def _settings(tournament: Tournament) -> dict[str, Any]:
    """Return the settings as they are recorded, with what the checkpoints decided."""
    factory = tournament.factory
    return tournament.config.model_dump() | {
        "game": factory.game.model_dump() | {"name": factory.game.label},
        "boards": [str(game.board) for game in factory.games],
        "device": tournament.device,
        "anchor": tournament.anchor,
        "rounds": tournament.schedule.rounds,
    }


def _play(config: ArenaConfig, tournament: Tournament, log: GameLog, ratings: RatingRows) -> None:
    with config.start_workers(tournament.device) as workers:
        try:
            with console.Bar("playing", tournament.games) as bar:
                tournament.play(workers, log.add, bar.advance)
        finally:
            _show_matches(tournament, ratings)
        with console.Bar("exact verdicts (verdict=false skips them)", 1):
            tournament.examine(workers)


def _try_to_keep(log: GameLog, ratings: RatingRows, settings: dict[str, Any], reason: str) -> None:
    """Store the games so far. A failure here must not hide what stopped the tournament."""
    try:
        write_outcome(log, ratings.tournament.outcome, ratings.rows(), settings, reason)
        console.say(f"The games so far are in {log.folder}")
    except AzeroError as error:
        console.warn(f"the games so far could not be stored: {error}")


def _show_matches(tournament: Tournament, ratings: RatingRows) -> None:
    results, labels = tournament.outcome.results, ratings.labels
    if not results:
        return
    console.say("\n".join(wording.conditions(results, labels)) + "\n")
    if len(results) > _MAX_MATCHES_SHOWN:
        console.say(f"The {len(results):,} matches are listed in results.csv.\n")
    else:
        console.say(wording.matches_table(results, labels) + "\n")
    if rated := tournament.ratings():
        console.say(wording.ratings_table(rated, labels, tournament.anchor) + "\n")


COMMAND = Command("arena", USAGE, ArenaConfig, arena, ("game", "search"), "out")
