"""From settings to a Game."""

from collections.abc import Callable, Sequence

from azero.base.errors import InputError, clip
from azero.base.plugins import instantiate
from azero.base.settings import Pluggable
from azero.games.board import Board
from azero.games.connect4 import Connect4
from azero.games.game import Game
from azero.games.in_a_row import InARow
from azero.games.line_solver import LineSolver
from azero.games.othello import Othello
from azero.games.solver import EXACT, Solver

DEFAULT_GAME = "in_a_row"
MAX_BOARDS = 32
BUILT_IN: dict[str, tuple[Callable[[Board], Game], str]] = {
    "in_a_row": (InARow, "3x3"),
    "connect4": (Connect4, "7x6"),
    "othello": (Othello, "8x8"),
}
"""Each game's class and its usual board."""


class GameConfig(Pluggable):
    """Which game is played."""

    name: str | None = None
    """A built-in game. `game=NAME` sets it."""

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

    A Game in place of a board stands for itself.
    """
    if config.target is None and config.label not in BUILT_IN:
        raise InputError(f"unknown game {clip(config.label)}. Choose from {', '.join(BUILT_IN)}.")
    if not boards and config.target:
        raise InputError(
            f"{config.target} needs a board. Give one, as in boards=[5x5], or board=5x5."
        )
    if len(boards) > MAX_BOARDS:
        raise InputError(f"{len(boards)} boards are too many. The limit is {MAX_BOARDS}.")
    games = [
        board if isinstance(board, Game) else _make(config, Board.parse(board))
        for board in boards or [BUILT_IN[config.label][1]]
    ]
    names = [str(game.board) for game in games]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"the board {name} is listed twice. List each board once.")
    return games


def _make(config: GameConfig, board: Board) -> Game:
    if config.target is None:
        return BUILT_IN[config.label][0](board)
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
    return Solver(game, depth)
