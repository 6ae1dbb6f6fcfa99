"""`azero arena`."""

import secrets
from dataclasses import asdict

from pydantic import Field

from azero.arena.output import flat_result, write_outcome
from azero.arena.ratings import rate
from azero.arena.tournament import Outcome, Tournament, TournamentConfig
from azero.base.errors import AzeroError
from azero.base.files import make_folder, new_folder, user_path
from azero.cli.command import Command
from azero.tracking import console, wording
from azero.tracking.wandb_run import WandbConfig, WandbRun
from azero.workers.cluster import ClusterSettings

USAGE = """
    usage: azero arena players=[A,B,...] [key=value ...]

    Play matches, rate the players, and judge them against perfect play.
    A player is random, rules, rules:ordered, minimax, minimax:D, mcts:N, untrained:N,
    engine:COMMAND, or a checkpoint or run folder as PATH or PATH:N (N simulations; 0: no search).

      azero arena 'players=[runs/sizes]'
      azero arena 'players=[rules,random]' 'boards=[3x3,5x5]' games=10000 opening_plies=0
"""


class ArenaConfig(ClusterSettings, TournamentConfig):
    """A tournament, and where its results go."""

    out: str | None = Field(default=None, min_length=1)
    """The folder for the results and the games (five in a row also as SGF). By default in runs/."""
    wandb: WandbConfig = WandbConfig(mode="disabled")


def arena(config: ArenaConfig) -> None:
    """Play the tournament. Whatever stops it, the games so far are shown and stored."""
    tournament = Tournament(config)
    out = config.out
    folder = make_folder(user_path(out), "out") if out else new_folder("arena", "out")
    roster = tournament.roster
    settings = config.model_dump() | {
        "game": roster.game.model_dump() | {"name": roster.game.label},
        "boards": [str(game.board) for game in roster.games],
        "device": tournament.device,
    }
    outcome = tournament.outcome
    try:
        with config.start_workers(tournament.device) as workers:
            try:
                with console.Bar("playing", tournament.games) as bar:
                    tournament.play(workers, bar.advance)
            finally:
                _show_matches(outcome)
            with console.Bar("exact verdicts (verdict=false skips them)", 1):
                tournament.judge(workers)
    except (AzeroError, KeyboardInterrupt) as error:
        if outcome.results:
            write_outcome(folder, outcome, settings, str(error) or "interrupted")
            console.say(f"The games so far are in {folder}")
        elif not out:
            folder.rmdir()
        raise
    write_outcome(folder, outcome, settings)
    if outcome.verdicts:
        console.say(wording.verdicts_table(outcome.verdicts) + "\n")
    console.say(f"The results and all games are in {folder}")
    log = WandbRun(config.wandb, folder, "arena", secrets.token_hex(6), settings)
    log.table("arena", [flat_result(result) for result in outcome.results])
    log.table("ratings", [asdict(rating) for rating in rate(outcome.results)])
    log.finish()


def _show_matches(outcome: Outcome) -> None:
    if outcome.results:
        console.say(wording.matches_table(outcome.results) + "\n")
    if ratings := rate(outcome.results):
        console.say(wording.ratings_table(ratings) + "\n")


COMMAND = Command("arena", USAGE, ArenaConfig, arena, ("game", "search"), "out")
