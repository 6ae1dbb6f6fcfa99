"""What `review=` opened: its games, sorted into matches, and what the page is told about them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from pydantic import BaseModel, Field

from azero.agents.counting import agreed_result
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import Spec, read_spec
from azero.base.catalog import LIBRARIES
from azero.base.errors import InputError, clip
from azero.base.settings import spelled
from azero.frontends.common.players import Player, Setup
from azero.frontends.common.session import Session
from azero.frontends.web.views import Json, player_view
from azero.games.catalog import BUILT_IN
from azero.games.display import Transcript
from azero.games.notation import Notation
from azero.games.records.reader import fits, named_transcripts, transcripts_in
from azero.games.records.record import Record, replay
from azero.net.checkpoint import LATEST, Checkpoint
from azero.reports.selfplay_games import SelfPlayGame, read_selfplay_games, replay_files
from azero.run.tracking import console
from azero.search.settings import PlayRules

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
        game = _game_of(told, usual, path)
        board = _board_of(told, usual)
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
    preferred = [type(usual.game)] if is_named else []
    named = named_transcripts(path, [*preferred, *BUILT_IN.values()])
    if first := next(named, None):
        yield first
        yield from named
    else:
        yield from transcripts_in(path, usual.game)


def _game_of(told: Transcript, usual: Setup, path: Path) -> str:
    if told.game is None or told.game == usual.game.name:
        return usual.label
    if told.game.startswith(LIBRARIES):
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
                    told_value = spelled(value)
                    console.warn(
                        f"{path} has a {key} of {told_value}, and the page uses {spelled(used)}. "
                        f"To change that, add game={match.game} game.{key}={told_value}"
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
            if not (game.from_start or game.instance):
                left_out += 1
                continue
            empty = SavedMatch(session, label, game.board, f"iteration {iteration}")
            matches.setdefault((iteration, game.board), empty).add(_transcript(game))
    if left_out:
        console.warn(
            f"{left_out:,} games began from a position that was set up, or are later segments of "
            "a long one, and are not listed."
        )
    if not matches:
        raise InputError(
            f"{folder} holds no whole games of self-play. Let it play some with azero arena, "
            "and review that folder."
        )
    return list(matches.values())


def _transcript(game: SelfPlayGame) -> Transcript:
    moves = " ".join([game.instance, *game.moves]).strip()
    return Transcript(moves, result=game.result, opening_plies=game.opening_plies)


Place = tuple[int, int]
"""A match's index, and a game's index in it."""

_KEPT_PLAYERS = 8


class Review:
    """A saved game's player has an id such as `saved:3`, which counts the names in the file."""

    def __init__(self, matches: Sequence[SavedMatch], path: Path) -> None:
        self.matches = matches
        self._folder = (path if path.is_dir() else path.parent).resolve()
        self.from_arena = any(told.match is not None for match in matches for told in match.games)
        """Whether its players' names are specs. Other files name people, or other programs."""
        self._results: _Results | None = None
        with suppress(OSError, ValueError):
            stored = (self._folder / "results.json").read_bytes()
            self._results = _Results.model_validate_json(stored)
        self._opponents: dict[str, str | None] = {}
        """Whom each player met first. `untrained` took its architecture from that one."""
        for told in (told for match in matches for told in match.games):
            for name, opponent in ((told.first, told.second), (told.second, told.first)):
                if name:
                    self._opponents.setdefault(name, opponent)
        self.ids = {name: f"saved:{index}" for index, name in enumerate(self._opponents)}
        """By name."""
        self._names = {key: name for name, key in self.ids.items()}
        self.player = lru_cache(_KEPT_PLAYERS)(self._load_player)

    def record(self, place: Place) -> Record:
        """Return one game, or explain why it cannot be shown."""
        match, index = place
        if not (0 <= match < len(self.matches) and 0 <= index < len(self.matches[match].games)):
            raise InputError("there is no such saved game. Reload the page.")
        record = self.matches[match].records[index]
        if isinstance(record, InputError):
            raise InputError(str(record))
        return record

    def start(self, setup: Setup, place: Place) -> Record:
        """Return the saved game whose board and settings a game on `setup` starts from."""
        record = self.record(place)
        if (record.game.name, record.game.board) != (setup.game.name, setup.game.board):
            raise InputError("that saved game is on another board. Reload the page.")
        return record

    def find(self, setup: Setup, key: str) -> Player:
        """Look a player up among those of the saved games, and then those of `setup`."""
        return self.player(setup, self._names[key]) if key in self._names else setup.player(key)

    def _load_player(self, setup: Setup, name: str) -> Player:
        """Return who played as `name`. A file may name a checkpoint, but no command or class."""
        spec = self._as_it_played(self._read_spec(name))
        if spec.kind == "engine":
            raise InputError(f"{clip(name)} is left out, as a saved game may not start programs.")
        if spec.kind == "own" and spec.source not in setup.factory.settings.trusted:
            raise InputError(
                f"{clip(name)} is code. If you trust it, add trust={clip(spec.source)}"
            )
        opponent = None
        if spec.kind == "untrained" and (met := self._opponents[name]):
            opponent = self._read_spec(met)
        specs = [spec, opponent] if opponent else [spec]
        factory = AgentFactory(specs, self._as_in_arena(setup.factory.settings), [setup.game])
        player = Player(spec, "reviewed", setup.game, factory, opponent)
        player.new_agent()  # refuses one that cannot play here
        return player

    def _read_spec(self, name: str) -> Spec:
        """Read a spec. The arena may have run in any folder above its own."""
        for text in (name, *(str(folder / name) for folder in self._folder.parents)):
            with suppress(InputError):
                return replace(read_spec(text), text=name)
        raise InputError(f"{clip(name, 200)} is no player or checkpoint that loads here.")

    def _as_it_played(self, spec: Spec) -> Spec:
        """A run may have trained on. Then look for the network that played among its files."""
        results = self._results
        if not (spec.checkpoint and results) or results.played(spec.text, spec.checkpoint):
            return spec
        for path in sorted(spec.run.rglob("*.safetensors")) if spec.run else []:
            with suppress(InputError):
                if results.played(spec.text, checkpoint := Checkpoint.load(path)):
                    return replace(spec, checkpoint=checkpoint, path=path)
        raise InputError(
            f"{clip(spec.text, 200)} holds another network now than the one that played."
        )

    def _as_in_arena(self, settings: PlayerSettings) -> PlayerSettings:
        """Take the seed and the search from `results.json`, unless the user chose a search."""
        stored = self._results
        if stored is None:
            return settings
        search = stored.settings.search
        if settings.search != PlayRules():
            search = settings.search
        elif search.target and search.target not in settings.trusted:
            raise InputError(f"The arena searched by your rule. Add trust={clip(search.target)}")
        return settings.model_copy(update={"search": search, "seed": stored.settings.seed})


def open_review(path: Path | None, session: Session) -> Review:
    """Read a file of games, or an arena's or a run's folder. Without one there are no matches."""
    if path is None:
        return Review([], Path())
    read = read_run if is_run(path) else read_matches
    return Review(read(path, session), path)


class _ArenaSettings(BaseModel):
    search: PlayRules
    seed: int


class _Rating(BaseModel):
    player: str
    iteration: int | None = None


class _Results(BaseModel):
    settings: _ArenaSettings
    ratings: list[_Rating] = Field(default=[])
    digests: dict[str, str] = Field(default={})

    def played(self, name: str, checkpoint: Checkpoint) -> bool:
        """Tell whether `checkpoint` may be the one that played. Older results say less of it."""
        if name in self.digests:
            return self.digests[name] == checkpoint.digest()
        iterations = [rating.iteration for rating in self.ratings if rating.player == name]
        return all(iteration in (None, checkpoint.about.iteration) for iteration in iterations)


def match_view(match: SavedMatch) -> Json:
    return {
        "game": match.game,
        "board": match.board,
        "players": [match.games[0].first, match.games[0].second],
        "source": match.source,
        "played": match.played,
    }


def games_view(match: SavedMatch) -> list[Json]:
    return [
        {
            "match": told.match,
            "game": match.game,
            "board": match.board,
            "first": told.first,
            "second": told.second,
            **_course(told, record, match.setup.notation),
        }
        for told, record in zip(match.games, match.records, strict=True)
    ]


def with_saved_game(
    view: Json, setup: Setup, review: Review, place: Place, labels: dict[str, str]
) -> Json:
    record = review.record(place)
    seats = []
    by_seat = {}
    for name in (record.told.first, record.told.second):
        seat = {"name": name, "label": labels.get(name or "")}
        try:
            if name:
                player = by_seat[review.ids[name]] = review.player(setup, name)
                seat |= {"id": review.ids[name], "search": player.search}
        except InputError as error:
            if review.from_arena:
                seat["absent"] = str(error)
        seats.append(seat)
    in_match_order = dict(sorted(by_seat.items(), key=lambda pair: int(pair[0].partition(":")[2])))
    players = [player_view(key, player, labels) for key, player in in_match_order.items()]
    saved = {
        "players": seats,
        "result": record.told.result,
        "margin": record.told.margin,
        "adviser": _adviser(setup, in_match_order),
    }
    return view | {"players": [*players, *view["players"]], "saved": saved}


def _course(told: Transcript, record: Record | InputError, notation: Notation) -> Json:
    if isinstance(record, InputError):
        return {"result": told.result, "moves": told.moves, "fault": str(record)}
    course = {
        "result": agreed_result(record),
        "moves": notation.write(record.played, record.set_up),
    }
    optional = {"opening_plies": told.opening_plies, "set_up": record.set_up is not None}
    return course | {key: value for key, value in optional.items() if value}


def _adviser(setup: Setup, reviewed: dict[str, Player]) -> str:
    """Choose whose view opens: the user's `player`, else a trained one that played, else any."""
    able = [key for key, player in reviewed.items() if player.advises]
    if setup.adviser in setup.named or not able:
        return setup.adviser
    return next((key for key in able if reviewed[key].spec.checkpoint), able[0])
