"""Go's records, and how its points are named: `a1` is at the bottom left, and there is no `i`."""

import math
import re
from collections.abc import Mapping
from typing import Any

from azero.base.errors import InputError, clip
from azero.games.board import Board
from azero.games.game import Game
from azero.games.records.sgf import GO, Course, Sgf, is_pass

COLUMNS = "abcdefghjklmnopqrstuvwxyz"

_IN_HUNDREDTHS = (275, 325, 375, 550, 650, 750)
"""Fox's server writes the komi so. No game was played with that many points."""
_IN_STONES = (2.75, 3.25, 3.75)
"""The Chinese count gives the komi in stones, each worth two points."""
_HANDICAP_KOMI = 0.5
_PASS = ""


def point_name(board: Board, point: int) -> str:
    row, column = divmod(point, board.width)
    return f"{COLUMNS[column : column + 1]}{board.height - row}"


def nearest_komi(points: float) -> float:
    """Return the multiple of 0.5 under which the same side wins on every board."""
    return points if points % 0.5 == 0 else math.floor(points) + 0.5


class GoSgf(Sgf):
    """SGF with a komi and a handicap. Records leave some passes out, and add others."""

    def settings(self, root: Mapping[str, str], course: Course) -> dict[str, Any]:
        stones, komi = _handicap_stones(root), _komi(root)
        if komi is None and stones:
            komi = _HANDICAP_KOMI
        settings: dict[str, Any] = {} if komi is None else {"komi": komi}
        if points := _compensation(stones, root.get("RU", "").lower()):
            settings["handicap"] = points
        return settings

    def put_in_turn(self, root: Mapping[str, str], course: Course, board: Board) -> None:
        stones = _handicap_stones(root)
        opening = [seat for seat, point in course.moves[:stones] if not is_pass(point, board)]
        if stones and opening == [0] * stones and not course.stones.any():  # written as moves
            self.set_up_moves(course, stones, board)
        if stones and not course.moves and course.next_seat is None:
            course.next_seat = 1
        kept: list[tuple[int, str]] = []
        for seat, point in course.moves:
            if is_pass(point, board) and _has_ended(kept):
                continue
            _give_turn(kept, seat)
            kept.append((seat, _PASS if is_pass(point, board) else point))
        if course.next_seat is not None and not _has_ended(kept):
            _give_turn(kept, course.next_seat)
        course.moves = kept

    def rule_properties(self, game: Game) -> str:
        settings = game.rule_settings()
        handicap = f"HA[{settings['handicap']}]" if "handicap" in settings else ""
        return f"RU[Chinese]KM[{settings['komi']:g}]{handicap}"


def _has_ended(moves: list[tuple[int, str]]) -> bool:
    return [point for _, point in moves[-2:]] == [_PASS, _PASS]


def _give_turn(moves: list[tuple[int, str]], seat: int) -> None:
    """Add a pass if `seat` moved last. Drop two passes in a row, as play goes on."""
    if _has_ended(moves):
        del moves[-2:]
    if moves and moves[-1] == (seat, _PASS):
        moves.pop()
    elif moves and moves[-1][0] == seat:
        moves.append((1 - seat, _PASS))


def _handicap_stones(root: Mapping[str, str]) -> int:
    text = root.get("HA", "")
    return int(text) if re.fullmatch(r"\d{1,3}", text) and int(text) > 1 else 0


def _compensation(stones: int, rules: str) -> int:
    """Return the points that White gets for Black's handicap stones, as the area is counted."""
    if rules == "aga" or rules.endswith("whbn-1"):
        return max(0, stones - 1)
    by_katago = "scorearea" in rules and "whbn" not in rules
    return 0 if by_katago or rules.startswith(("nz", "new", "tromp")) else stones


def _komi(root: Mapping[str, str]) -> float | None:
    text = root.get("KM", "").replace(",", ".")
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d{1,9}(\.\d*)?|\.\d+)", text):
        raise InputError(f"KM[{clip(text, 20)}] is no komi. Write it as KM[7.5].")
    komi = float(text)
    by_fox = "foxwq" in root.get("AP", "").lower() and abs(komi) >= 25
    if by_fox or komi in _IN_HUNDREDTHS:
        komi /= 100
    chinese = root.get("RU", "").lower() == "chinese"
    in_stones = komi in _IN_STONES or (by_fox and chinese and komi < 5)
    return nearest_komi(2 * komi if in_stones else komi)


SGF = GoSgf(GO, Board(19, 19), point_name, has_passes=True)
