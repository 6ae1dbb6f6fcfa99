"""A board of pieces for a terminal that has colours."""

import numpy as np

from azero.frontends.common.history import History

_LIGHT, _DARK, _LAST_MOVE, _CHECK = 180, 137, 143, 167
_INKS = (16, 231, 16)
"""By a cell's owner. All are among a terminal's 256 colours."""
_SOLID = str.maketrans("♔♕♖♗♘♙", "♚♛♜♝♞♟")


def chequered(history: History, flipped: bool) -> str:
    """Draw the squares with their pieces, and mark the last move and any check."""
    game, state = history.game, history.state
    columns, rows = game.labels()
    stones = game.stones(state)
    symbols = game.piece_symbols(state)
    if symbols is None:
        return history.notation.draw(state, flipped=flipped)
    distances = np.add.outer(np.arange(len(rows))[::-1], np.arange(len(columns)))  # from a1
    squares = np.where(distances % 2, _LIGHT, _DARK)
    if history.actions:
        squares.put(game.move_cells(history.states[-2], history.actions[-1]) or [], _LAST_MOVE)
    squares.put(game.checked_cells(state), _CHECK)

    way = -1 if flipped else 1
    lines = []
    for row in range(len(rows))[::way]:
        line = f"{rows[row]:>2} "
        for column in range(len(columns))[::way]:
            figure = str(symbols[row, column]).translate(_SOLID)
            line += (
                f"\x1b[48;5;{squares[row, column]};38;5;{_INKS[stones[row, column]]}m{figure:^3}"
            )
        lines.append(f"{line}\x1b[0m")
    return "\n".join([*lines, "   " + "".join(f"{label:^3}" for label in columns[::way])])
