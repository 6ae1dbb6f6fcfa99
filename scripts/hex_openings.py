"""Ask who wins each first move of Hex: hex_openings.py PLAYER SOLVED.

SOLVED has the board's rows from the top, joined by /, with W where that first move wins and a dot
where it loses. The player names the winner by the sign of its value after the move.
"""

import sys

import azero

if __name__ == "__main__":
    rows, right = sys.argv[2].split("/"), 0
    side = len(rows)
    player = azero.load_player(
        sys.argv[1], game="hex", board=f"{side}x{side}", search={"leaves": 8}
    )
    for number, row in enumerate(rows, 1):
        marks = []
        for letter, solved in zip("abcdefghijklmnopqrs", row, strict=False):
            for_first = -(player.evaluate(f"{letter}{number}").value or 0.0)
            agrees = for_first > 0 if solved == "W" else for_first < 0
            right += agrees
            marks.append(f"{for_first:+.2f}{' ' if agrees else '!'}")
        print("   " * number, *marks)
    print(f"It names the winner of {right} of {side * side} openings. ! marks the others.")
