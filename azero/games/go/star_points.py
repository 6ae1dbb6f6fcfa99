"""The star points, where handicap stones go."""

from azero.games.board import Board

_SMALLEST = 7


def most_fixed_stones(board: Board) -> int:
    """Return how many stones have fixed places. Only larger odd boards have a middle for them."""
    if board.width != board.height or board.width < _SMALLEST:
        return 0
    return 9 if board.width % 2 and board.width > _SMALLEST else 4


def star_points(board: Board) -> list[int]:
    """Return the marked points. Boards under 15x15 mark none on their sides."""
    most = most_fixed_stones(board)
    return fixed_points(board, most if board.width >= 15 else min(most, 5))


def fixed_points(board: Board, stones: int) -> list[int]:
    """Return the points: corners first, then sides, and an odd stone in the centre."""
    side = board.width
    near = 3 if side >= 13 else 2
    middle, far = side // 2, side - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    centre = [(middle, middle)] if stones > 4 and stones % 2 else []
    places = [*corners, *sides][: stones - len(centre)] + centre
    return [row * side + column for row, column in places]
