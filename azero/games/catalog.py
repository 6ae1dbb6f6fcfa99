"""From settings to a Game."""

import pkgutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import model_validator
from pydantic.fields import FieldInfo

from azero.base.catalog import DEFAULT_GAME, GAMES, GYMNASIUM, LIBRARIES, OPENSPIEL
from azero.base.errors import InputError, clip, untrusted
from azero.base.plugins import instantiate, load_target
from azero.base.settings import Pluggable, StrayKeyError
from azero.games.abilities import OwnSolver
from azero.games.board import Board
from azero.games.checking import check_for_training, check_once
from azero.games.game import Game
from azero.games.gymnasium.rules import Gymnasium
from azero.games.minimax import EXACT, Solver
from azero.games.openspiel.rules import OpenSpiel, check_observation
from azero.games.records.reader import named_transcripts

MAX_BOARDS = 32
BUILT_IN: dict[str, type[Game]] = {name: pkgutil.resolve_name(at) for name, at in GAMES.items()}


class GameConfig(Pluggable):
    """Which game is played. Its other keys are that game's own settings, or a class's arguments."""

    name: str | None = None
    """A built-in game, openspiel:NAME or gymnasium:ID. `game=NAME` sets it."""

    @model_validator(mode="before")
    @classmethod
    def _check_game_keys(cls, values: Any) -> Any:
        """Let each built-in game check its keys. Those that are `auto` stay only for that game."""
        if not isinstance(values, Mapping):
            return values
        values = dict(values)
        is_class = values.get("_target_") or values.get("target")
        for name, kind in BUILT_IN.items():
            declared = kind.settings_type.model_fields
            given = {key: values.pop(key) for key in declared if key in values}
            if not is_class:
                given = kind.settings_type.parse(given, "game.").model_dump()
            chosen = name == values.get("name") and not is_class
            values |= {key: value for key, value in given.items() if chosen or value is not None}
        return values

    def model_post_init(self, context: Any, /) -> None:
        if self.target or self.from_library:
            return
        known = {key for kind in BUILT_IN.values() for key in kind.settings_type.model_fields}
        for key in super().arguments.keys() - known:
            raise StrayKeyError(key)

    @classmethod
    def _fields(cls, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
        yield from super()._fields(prefix)
        for kind in BUILT_IN.values():
            yield from kind.settings_type._fields(prefix)

    @property
    def from_library(self) -> bool:
        return not self.target and self.label.startswith(LIBRARIES)

    @property
    def imports_module(self) -> bool:
        """Whether it is gymnasium:MODULE:ID. Like a class, only the user may name such a game."""
        return self.from_library and self.label.count(":") > 1

    @property
    def own_code(self) -> str | None:
        """The user's class or module that playing it imports, if there is one."""
        return self.label.split(":")[1].removesuffix(".py") if self.imports_module else self.target

    @property
    def from_openspiel(self) -> bool:
        return not self.target and self.label.startswith(OPENSPIEL)

    @property
    def arguments(self) -> dict[str, Any]:
        given = super().arguments
        return {key: given[key] for key in given if self.target or given[key] is not None}

    @property
    def chosen(self) -> bool:
        """Whether these settings name a game, rather than leave it to a default."""
        return bool(self.target or self.name)

    @property
    def label(self) -> str:
        """The game's identity. A checkpoint plays the game with its own label, on any board."""
        return self.target or self.name or DEFAULT_GAME

    @property
    def known_class(self) -> type[Game] | None:
        """The class, if it is a built-in one that was named. Nothing is imported for it."""
        return None if self.target else BUILT_IN.get(self.name or "")

    @property
    def lacks_count(self) -> bool:
        return bool(self.known_class and self.known_class.final_count is Game.final_count)


def config_of(game: Game) -> dict[str, Any]:
    """Return the keys of `game` that name a game's class, or the library's game that it is."""
    if isinstance(game, OpenSpiel | Gymnasium):
        return {"name": game.name, **game.parameters}
    names = {kind: name for name, kind in BUILT_IN.items()}
    return {"name": names[type(game)]} if type(game) in names else {"_target_": type(game)}


def training_doubts(config: GameConfig, games: Sequence[Game]) -> list[str]:
    """Refuse a game that cannot be learned, and return any warnings about one that can."""
    if config.from_openspiel:
        return check_observation(games[0])
    return [doubt for game in games if config.target for doubt in check_for_training(game)]


def make_games(config: GameConfig, boards: Sequence[str | Game]) -> list[Game]:
    """Return the game on each of `boards`, or on its usual board if there are none.

    A Game in place of a board stands for itself. A user's game is checked on first use.
    """
    if config.from_library:
        return [_from_library(config, boards)]
    if config.target is None and config.label not in BUILT_IN:
        raise InputError(
            f"unknown game {clip(config.label)}. Choose from {', '.join(BUILT_IN)}, "
            f"{OPENSPIEL}NAME, {GYMNASIUM}ID, or your own module.Class."
        )
    if not boards:
        kind = load_target(config.target) if config.target else BUILT_IN[config.label]
        boards = getattr(kind, "usual_boards", ())[:1]
    if not boards:
        raise InputError(
            f"{config.target} needs a board. Give one, as in boards=[5x5], or board=5x5. "
            "A game that is no grid takes 1x1."
        )
    if len(boards) > MAX_BOARDS:
        raise InputError(f"{len(boards)} boards are too many. The limit is {MAX_BOARDS}.")
    games = [one if isinstance(one, Game) else _make(config, Board.parse(one)) for one in boards]
    names = [str(game.board) for game in games]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"the board {name} is listed twice. List each board once.")
    for game in games:
        if type(game) not in BUILT_IN.values():
            check_once(game)
    return games


def named_by(path: Path, config: GameConfig) -> tuple[GameConfig, list[str]]:
    """Return a file's game, unless `config` chooses one, and the file's boards of that game."""
    named = boards_in(path, config)
    name = next((name for name, _ in named if name), None)
    if name and not config.chosen:
        if name not in BUILT_IN and not name.startswith(LIBRARIES):
            remedy = f"name its class, as in game=MODULE.{clip(name)}"
            raise untrusted(f"{path} holds games of {clip(name)}", remedy)
        config = config.changed(name=name)
        if config.imports_module:
            raise untrusted(f"{path} holds games of {clip(name)}", f"add game={clip(name, 200)}")
    if name == config.name and config.from_library:  # others take each record's own settings
        first = next(told for told in named_transcripts(path, []) if told.game == name)
        config = config.changed(**{**first.settings, **config.arguments})
    boards = [board for name, board in named if config.target or name in (None, config.label)]
    return config, list(dict.fromkeys(boards))


def boards_in(path: Path, config: GameConfig | None = None) -> Counter[tuple[str | None, str]]:
    """Count a file's games by the game's name, where it is known, and the board, in their order.

    A list of positions names neither, and gives no counts.
    """
    chosen = config.name if config else None
    kinds = [kind for kind in BUILT_IN.values() if chosen is None or kind is BUILT_IN.get(chosen)]
    transcripts = named_transcripts(path, kinds)
    return Counter((told.game, str(told.board)) for told in transcripts if told.board)


def _from_library(config: GameConfig, boards: Sequence[str | Game]) -> Game:
    if boards and isinstance(boards[0], Game):
        return boards[0]
    kind = OpenSpiel if config.from_openspiel else Gymnasium
    game = kind(config.label.partition(":")[2], **config.arguments)
    if any(Board.parse(str(board)) != game.board for board in boards):
        raise InputError(
            f"{game.name} is played on {game.board} here, not on {clip(str(boards[-1]))}. "
            "Name no board: its size is one of its parameters, as in +game.rows=6."
        )
    return game


def _make(config: GameConfig, board: Board) -> Game:
    if config.target is None:
        kind = BUILT_IN[config.label]
        for key in config.arguments.keys() - kind.settings_type.model_fields.keys():
            raise InputError(f"{config.label} has no {key}. Leave game.{key} out.")
        return kind(board, **config.arguments)
    game = instantiate(config.target, board, keywords=config.arguments)
    if not isinstance(game, Game):
        raise InputError(f"{config.target} is not a game. Derive it from azero.Game.")
    if not hasattr(game, "board"):
        raise InputError(f"{config.target}.__init__ must call super().__init__(board).")
    return game


def make_solver(game: Game, depth: int = EXACT) -> Solver:
    """Return the fastest solver for `game`. A subclass may change the rules, so it gets none."""
    if type(game) in BUILT_IN.values() and isinstance(game, OwnSolver):
        return game.solver(depth)
    return Solver(game, depth)
