"""Hold the rules of chess against python-chess and Fairy-Stockfish: `GAMES DEPTH`.

It prints, as JSON, what was compared and what differed.
"""

import json
import re
import subprocess
import sys
from collections import Counter

import chess
import numpy as np

from azero.base.arrays import Array, Rng, stream
from azero.games.board import Board
from azero.games.chess.formats import VARIANTS
from azero.games.chess.rules import Chess
from azero.games.notation import Notation


def perft(game: Chess, state: Array, depth: int) -> int:
    """Count the lines of so many plies. As everywhere, no draw by rule cuts one short."""
    states = state[None]
    for _ in range(depth - 1):
        actions = game.listing(states).actions
        rows, columns = np.nonzero(actions >= 0)
        states = game.step_batch(states[rows], actions[rows, columns])
        for row in np.flatnonzero(game.listing(states).result == 0):
            states[row] = game.played_on(states[row])
    return int(game.listing(states).counts.sum())


def fairy_perft(program: str, variant: str, fen: str, depth: int) -> int:
    commands = [f"setoption name UCI_Variant value {variant}", f"position fen {fen}"]
    script = "\n".join([*commands, f"go perft {depth}", "quit", ""])
    printed = subprocess.run([program], input=script, capture_output=True, text=True).stdout
    return int(re.findall(r"Nodes searched: (\d+)", printed)[0])


def small_board_differences(program: str, variant: str, depth: int, positions: int) -> list[str]:
    """Compare perft at the start, and after every fourth ply of a random game."""
    game = Chess(VARIANTS[variant])
    rng = stream(variant)
    state = game.start()
    differences = []
    for ply in range(4 * positions):
        if game.result(state) is not None:
            state = game.start()
        fen = game.write_set_up(state)
        if ply % 4 == 0 and perft(game, state, depth) != fairy_perft(program, variant, fen, depth):
            differences.append(fen)
        state = game.step(state, int(rng.choice(np.flatnonzero(game.legal(state)))))
    return differences


def random_game(game: Chess, rng: Rng) -> tuple[int, str]:
    """Play on both boards at once. Return the plies, and the ending or else the first difference.

    Now and then a move is taken back if that is legal, so that positions repeat.
    """
    notation = Notation(game)
    state = game.start()
    board = chess.Board()
    while True:
        result, ending = _verdict(board)
        moves = notation.legal_moves(state)
        legal = {move.uci() for move in board.legal_moves} if result is None else set()
        ours = game.write_set_up(state), game.result(state), game.why_over(state), set(moves)
        if ours != (board.fen(), result, ending, legal):
            return board.ply(), f"differs in {board.fen()}"
        if result is not None:
            return board.ply(), ending
        name = str(rng.choice(list(moves)))
        before = board.move_stack[-2].uci() if board.ply() > 1 else ""
        if before[2:4] + before[:2] in moves and rng.random() < 0.2:
            name = before[2:4] + before[:2]
        state = game.step(state, moves[name])
        board.push_uci(name)


def _verdict(board: chess.Board) -> tuple[int | None, str]:
    if board.is_checkmate():
        return (-1 if board.turn == chess.WHITE else 1), "by checkmate"
    if board.is_stalemate():
        return 0, "by stalemate"
    if board.is_insufficient_material():
        return 0, "as neither side has the pieces to mate"
    if board.halfmove_clock >= 100:
        return 0, "by the rule of fifty moves"
    if board.is_repetition(3):
        return 0, "by threefold repetition"
    return None, ""


def main(games: str, depth: str) -> None:
    game = Chess(Board(8, 8))
    played = [random_game(game, stream(number)) for number in range(int(games))]
    small = {
        variant: small_board_differences("fairy-stockfish", variant, int(depth), positions=25)
        for variant in ("gardner", "losalamos")
    }
    endings = Counter(ending for _, ending in played)
    print(json.dumps({"plies": sum(plies for plies, _ in played), "endings": endings, **small}))


if __name__ == "__main__":
    main(*sys.argv[1:])
