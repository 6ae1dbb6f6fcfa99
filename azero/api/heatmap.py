"""A board as SVG, with a number on each cell. It draws itself in Jupyter."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.games.notation import MARKS, Notation

_CELL, _MARGIN, _LINE, _LETTER = 40, 26, 18, 7
"""Pixels: a cell's side, the room for labels, a caption's line and one of its letters."""
_BLANK = (247, 245, 238)
_ABOVE = (238, 134, 40)
_BELOW = (70, 150, 220)
_CAPTIONED_MOVES = 8


class Heatmap:
    """A position with a number for some of its cells or moves."""

    def __init__(self, notation: Notation, state: Array, values: Any, title: str = "") -> None:
        self._notation = notation
        self._state = state
        self.title = str(title)
        self.grid, self._extras = _arrange(notation, state, values)
        """[height, width], with NaN where a cell has no number."""

    @property
    def svg(self) -> str:
        """The picture, for a file or a page."""
        game = self._notation.game
        captions = self._captions()
        bottom = game.board.height * _CELL + _MARGIN + 4
        across = game.board.width * _CELL
        drawing = [*self._cells(), *self._labels()]
        if (text := game.as_text(self._state)) is not None:
            bottom = 8
            across = 0
            drawing = []
            captions = [*text.split("\n"), *captions]
        font = "sans-serif" if text is None else 'monospace" style="white-space: pre'
        width = _MARGIN + 4 + max(across, _LETTER * max(map(len, captions)))
        height = bottom + _LINE * len(captions)
        lines = (
            _text(_MARGIN, bottom + _LINE * row + 6, caption, anchor="start")
            for row, caption in enumerate(captions)
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="{font}" font-size="11" role="img">'
            f'<rect width="{width}" height="{height}" fill="white"/>'
            f"{''.join([*drawing, *lines])}</svg>"
        )

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        cells = enumerate(self.grid.ravel().tolist())
        notes = {cell: _number(value) for cell, value in cells if np.isfinite(value)}
        return "\n".join([self._notation.draw(self._state, notes), *self._captions()])

    def _captions(self) -> list[str]:
        extras = sorted(self._extras.items(), key=lambda item: -item[1])[:_CAPTIONED_MOVES]
        listed = ", ".join(f"{name} {_number(value)}" for name, value in extras)
        captions = clip(self.title, 80), _status(self._notation.game, self._state), listed
        return [caption for caption in captions if caption]

    def _cells(self) -> Iterator[str]:
        top = np.abs(self.grid[np.isfinite(self.grid)]).max(initial=0) or 1
        symbols = self._notation.game.piece_symbols(self._state)
        for (row, column), stone in np.ndenumerate(self._notation.game.stones(self._state)):
            x, y = _MARGIN + column * _CELL, 4 + row * _CELL
            value = float(self.grid[row, column])
            fill = _colour(value / top if np.isfinite(value) else 0)
            size = f'width="{_CELL}" height="{_CELL}"'
            yield f'<rect x="{x}" y="{y}" {size} fill="{fill}" stroke="#bbb"/>'
            x, y = x + _CELL // 2, y + _CELL // 2
            ink = "#222"
            if symbols is not None and self._notation.game.look == "pieces":
                yield f'<g font-size="26">{_text(x, y + 1, str(symbols[row, column]))}</g>'
                y += _CELL // 3
            elif stone:
                fill, ink = ("#222", "white") if stone == 1 else ("white", "#222")
                yield f'<circle cx="{x}" cy="{y}" r="16" fill="{fill}" stroke="#222"/>'
            if np.isfinite(value) and abs(value) >= top / 200:
                yield _text(x, y, _number(value), colour=ink)

    def _labels(self) -> Iterator[str]:
        columns, rows = self._notation.game.labels()
        for column, label in enumerate(columns):
            yield _text(_MARGIN + column * _CELL + _CELL // 2, len(rows) * _CELL + 16, label)
        for row, label in enumerate(rows):
            yield _text(_MARGIN // 2, 4 + row * _CELL + _CELL // 2, label)


def _arrange(notation: Notation, state: Array, values: Any) -> tuple[Array, dict[str, float]]:
    """Return the number of each cell, and those of the moves that have no cell, such as a pass."""
    game, board = notation.game, notation.game.board
    numbers = _by_action(notation, state, values) if isinstance(values, Mapping) else _array(values)
    if numbers.shape != (game.actions,):
        if numbers.shape not in ((board.height, board.width), (board.cells,)):
            raise InputError(
                f"a heat map of {board} needs a dict by move name, {game.actions} numbers by "
                f"action, or [{board.height}, {board.width}] by cell, not {list(numbers.shape)}."
            )
        return numbers.reshape(board.height, board.width), {}
    first_extra = game.action_planes * board.cells
    planes = numbers[:first_extra].reshape(game.action_planes, board.height, board.width)
    grid = np.where(np.isnan(planes).all(axis=0), np.nan, np.nansum(planes, axis=0))
    names = dict(enumerate(notation.names))
    if not notation.fixed:
        grid = _by_starting_cell(notation, state, numbers)
        names = {action: name for name, action in notation.legal_moves(state).items()}
    extras = {names[action]: float(numbers[action]) for action in names if action >= first_extra}
    return grid, {name: value for name, value in extras.items() if np.isfinite(value)}


def _by_starting_cell(notation: Notation, state: Array, numbers: Array) -> Array:
    """Place the legal moves of a game whose actions may turn with the mover."""
    board = notation.game.board
    grid = np.full(board.cells, np.nan)
    for action in notation.legal_moves(state).values():
        if (cells := notation.game.move_cells(state, action)) and np.isfinite(numbers[action]):
            grid[cells[0]] = np.nansum([grid[cells[0]], numbers[action]])
    return grid.reshape(board.height, board.width)


def _by_action(notation: Notation, state: Array, values: Mapping[Any, Any]) -> Array:
    numbers = np.full(notation.game.actions, np.nan)
    for name, value in values.items():
        try:
            numbers[notation.read_move(state, str(name))] = _array(value)
        except InputError as error:
            raise InputError(f"the heat map's move '{clip(str(name), 20)}': {error}.") from None
    return numbers


def _array(values: Any) -> Array:
    """Take an array, a list or a torch tensor, and drop the axis of a batch of one."""
    try:
        return np.array(values.tolist() if hasattr(values, "tolist") else values, float).squeeze()
    except (TypeError, ValueError):
        raise InputError(f"a heat map needs numbers, not {clip(repr(values), 30)}") from None


def _status(game: Game, state: Array) -> str:
    result = game.result(state)
    if game.has_returns:
        return "The game is over" if result is not None else f"{MARKS[game.to_move(state)]} to move"
    first, second = game.side_names or ("Black (X)", "White (O)")
    if result is None:
        return f"{second if game.to_move(state) else first} to move"
    return {1: f"{first} won", 0: "A draw", -1: f"{second} won"}[result]


def _number(value: float) -> str:
    """Spell a number so that it fits a cell."""
    if abs(value) >= 100_000 or 0 < abs(value) < 0.005:
        return f"{value:.0e}".replace("e-0", "e-").replace("e+0", "e")
    if value == round(value) or abs(value) >= 10:
        return str(round(value))
    return f"{value:.2f}"


def _colour(share: float) -> str:
    """Shade from blank at 0 to orange at 1, and to blue at -1."""
    full = np.array(_ABOVE if share > 0 else _BELOW)
    red, green, blue = np.rint(_BLANK + abs(share) * (full - _BLANK)).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _text(x: int, y: int, text: str, anchor: str = "middle", colour: str = "#222") -> str:
    shown = escape(clip(str(text), 200))
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}" fill="{colour}">{shown}</text>'
