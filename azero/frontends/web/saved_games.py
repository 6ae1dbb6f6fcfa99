"""Sort the games of a file, or of a run's self-play, into matches for the page."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from azero.base.catalog import OPENSPIEL
from azero.base.errors import InputError, clip
from azero.base.settings import spelled
from azero.frontends.common.players import Setup
from azero.frontends.common.session import Session
from azero.games.catalog import BUILT_IN
from azero.games.formats import Transcript
from azero.games.records.reader import fits, named_transcripts, transcripts_in
from azero.games.records.record import Record, replay
from azero.net.checkpoint import LATEST, Checkpoint
from azero.reports.selfplay_games import SelfPlayGame, read_selfplay_games, replay_files
from azero.run.tracking import console

MAX_MATCHES, MAX_GAMES = 500, 500
"""The page lists so many matches, and so many games of each."""


@dataclass
class SavedMatch:
    """The first games of a match, or of all that a file holds for one board."""

    session: Session
    game: str
    """The game's key in the session."""
    board: str
    source: str | None
    """What to call it, unless it is a match of two players."""
    played: int = 0
    games: list[Transcript] = field(default_factory=list)

    @property
    def setup(self) -> Setup:
        """Its game on its board."""
        return self.session.setup(self.game, self.board)

    def add(self, told: Transcript) -> None:
        """Count a game, and keep it if there is room."""
        self.played += 1
        if self.played <= MAX_GAMES:
            self.games.append(told)

    @cached_property
    def records(self) -> list[Record | InputError]:
        """Each game as the rules play it out, or what is wrong with it."""
        records: list[Record | InputError] = []
        for told in self.games:
            try:
                records.extend(replay([told], self.setup.notation, self.session.fixed))
            except InputError as error:
                records.append(error)
        return records


def read_matches(path: Path, session: Session) -> list[SavedMatch]:
    """Read a file in any form that azero knows, or an arena's folder.

    Moves are checked only when a match is opened, so that a large file opens at once.
    """
    path = path / "games.jsonl" if path.is_dir() else path
    if not path.is_file():
        raise InputError(
            f"review: there is no file {path}. Name a file of games, or a folder that has some."
        )
    usual = session.setup(session.first.label, session.boards[0])
    matches: dict[tuple[int | None, str, str], SavedMatch] = {}
    for told in _transcripts(path, usual, session.game_is_named):
        game, board = _game_of(told, usual, path), _board_of(told, usual)
        key = told.match, game, board
        if key not in matches:
            if len(matches) == MAX_MATCHES:
                console.warn(f"the page lists only the first {MAX_MATCHES} matches of {path}.")
                break
            paired = told.match is not None and told.first and told.second
            matches[key] = SavedMatch(session, game, board, None if paired else path.name)
        matches[key].add(told)
    if not matches:
        raise InputError(f"{path} holds no games. Name a file of games, or an arena's folder.")
    _warn_of_settings(matches.values(), path)
    _check_first(next(iter(matches.values())), path)
    return list(matches.values())


def _transcripts(path: Path, usual: Setup, is_named: bool) -> Iterator[Transcript]:
    """Yield whole games of any kind, or else the lines of the file as positions of `usual`."""
    named = named_transcripts(
        path, [type(usual.game), *list(BUILT_IN.values())] if is_named else list(BUILT_IN.values())
    )
    if first := next(named, None):
        yield first
        yield from named
    else:
        yield from transcripts_in(path, usual.game)


def _game_of(told: Transcript, usual: Setup, path: Path) -> str:
    if told.game is None or told.game == usual.game.name:
        return usual.label
    if told.game.startswith(OPENSPIEL):
        raise InputError(f"{path} holds games of {clip(told.game)}. Add game={clip(told.game)}")
    if told.game not in BUILT_IN:
        raise InputError(
            f"{path} holds games of {clip(told.game)}. Name its class and a board, "
            f"as in game=MODULE.{clip(told.game)} board={told.board or '5x5'}"
        )
    return told.game


def _board_of(told: Transcript, usual: Setup) -> str:
    """Return the file's board. The user may supply a line length that its format cannot name."""
    if told.board is None or (told.any_k and fits(told, usual.game)):
        return str(usual.game.board)
    return str(told.board)


def _warn_of_settings(matches: Iterable[SavedMatch], path: Path) -> None:
    """Name the first setting of a file, such as a komi, that the page does not follow."""
    for match in matches:
        for told in match.games:
            game = match.setup.game
            for key, value in told.settings.items():
                followed = game.name in BUILT_IN and key not in match.session.fixed
                if not followed and (used := game.rule_settings().get(key, value)) != value:
                    console.warn(
                        f"{path} has a {key} of {spelled(value)}, and the page uses {spelled(used)}. "
                        f"To change that, add game={match.game} game.{key}={spelled(value)}"
                    )
                    return


def _check_first(match: SavedMatch, path: Path) -> None:
    """Refuse a file that starts with a match in which no game keeps the rules."""
    if not any(isinstance(record, Record) for record in match.records):
        advice = " Check game and board."
        raise InputError(f"{path}, {str(match.records[0]).removesuffix(advice)}{advice}")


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
