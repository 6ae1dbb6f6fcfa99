"""From settings to a Game."""

import inspect
import pkgutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from azero.base.catalog import GAMES, OPENSPIEL
from azero.base.errors import InputError, clip
from azero.base.plugins import instantiate, load_target
from azero.base.settings import Auto, Pluggable
from azero.games.board import Board
from azero.games.checking import check_once
from azero.games.compiled_minimax import CompiledSolver
from azero.games.connect4.rules import Connect4
from azero.games.game import Game
from azero.games.go.rules import Go
from azero.games.in_a_row.rules import InARow
from azero.games.in_a_row.solver import LineSolver
from azero.games.minimax import EXACT, Solver
from azero.games.openspiel.rules import OpenSpiel
from azero.games.records.reader import named_transcripts

DEFAULT_GAME = "in_a_row"
MAX_BOARDS = 32
RULE_KEYS = ("komi", "swap")
"""The settings of built-in games."""
BUILT_IN: dict[str, type[Game]] = {name: pkgutil.resolve_name(at) for name, at in GAMES.items()}
RECORDED = sorted(BUILT_IN.values(), key=lambda kind: kind is not Go)
"""The games that a file may hold. Go comes first, as SGF that names no game is of Go."""


class GameConfig(Pluggable):
    """Which game is played."""

    name: str | None = None
    """A built-in game, or openspiel:NAME. `game=NAME` sets it."""
    komi: Auto[float] = None
    """Go: the points that White is given. auto: a checkpoint's or a record's, else 7.5."""
    swap: Auto[bool] = None
    """Hex: the second player may take over the first stone. auto: a checkpoint's, else false."""

    def model_post_init(self, context: Any, /) -> None:
        if not self.from_openspiel:  # there, extra keys are the game's parameters
            super().model_post_init(context)

    @property
    def from_openspiel(self) -> bool:
        """Whether it is one of OpenSpiel's games."""
        return not self.target and self.label.startswith(OPENSPIEL)

    @property
    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for the game's class."""
        return super().arguments | self.model_dump(include={*RULE_KEYS}, exclude_none=True)

    @property
    def chosen(self) -> bool:
        """Whether these settings name a game, rather than leave it to a default."""
        return bool(self.target or self.name)

    @property
    def label(self) -> str:
        """The game's identity. A checkpoint plays the game with its own label, on any board."""
        return self.target or self.name or DEFAULT_GAME


def make_games(config: GameConfig, boards: Sequence[str | Game]) -> list[Game]:
    """Return the game on each of `boards`, or on its usual board if there are none.

    A Game in place of a board stands for itself. A user's game is checked on first use.
    """
    if config.from_openspiel:
        return [_from_openspiel(config, boards)]
    if config.target is None and config.label not in BUILT_IN:
        raise InputError(
            f"unknown game {clip(config.label)}. Choose from {', '.join(BUILT_IN)}, "
            f"{OPENSPIEL}NAME, or your own module.Class."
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
    games = [
        board if isinstance(board, Game) else _make(config, Board.parse(board)) for board in boards
    ]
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
        if name not in BUILT_IN and not name.startswith(OPENSPIEL):
            raise InputError(
                f"{path} holds games of {clip(name)}, and azero never imports code on a file's "
                f"word. Name its class, as in game=MODULE.{clip(name)}"
            )
        config = config.changed(name=name)
    if name == config.name and config.from_openspiel:  # others take each record's own settings
        first = next(told for told in named_transcripts(path, []) if told.game == name)
        config = config.changed(**{**first.settings, **config.arguments})
    boards = [board for name, board in named if config.target or name in (None, config.label)]
    return config, list(dict.fromkeys(boards))


def boards_in(path: Path, config: GameConfig | None = None) -> Counter[tuple[str | None, str]]:
    """Count a file's games by the game's name, where it is known, and the board, in their order.

    A list of positions names neither, and gives no counts.
    """
    chosen = config.name if config else None
    kinds = [kind for kind in RECORDED if chosen is None or kind is BUILT_IN.get(chosen)]
    transcripts = named_transcripts(path, kinds)
    return Counter((told.game, str(told.board)) for told in transcripts if told.board)


def settings_of(name: str) -> set[str]:
    """Return the keys of `game` that a built-in game takes."""
    return inspect.signature(BUILT_IN[name]).parameters.keys() - {"board"}


def _from_openspiel(config: GameConfig, boards: Sequence[str | Game]) -> Game:
    if boards and isinstance(boards[0], Game):
        return boards[0]
    game = OpenSpiel(config.label.removeprefix(OPENSPIEL), **config.arguments)
    if any(Board.parse(str(board)) != game.board for board in boards):
        raise InputError(
            f"{game.name} is played on {game.board} here, not on {clip(str(boards[-1]))}. "
            "Name no board: its size is one of its parameters, as in +game.rows=6."
        )
    return game


def _make(config: GameConfig, board: Board) -> Game:
    if config.target is None:
        kind = BUILT_IN[config.label]
        for key in config.arguments.keys() - settings_of(config.label):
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
    if isinstance(game, InARow) and type(game) in (InARow, Connect4):
        return LineSolver(game, depth)
    if type(game) in BUILT_IN.values() and game.minimax_kernel():
        return CompiledSolver(game, depth)
    return Solver(game, depth)
