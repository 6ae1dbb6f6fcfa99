"""The rules of chess and its hints, against published counts and other programs."""

import chess
import numpy as np
import pytest

from azero.agents.baselines import MinimaxAgent
from azero.base.arrays import stream
from azero.games.chess import states as rows
from azero.games.chess.tactics import exchange
from azero.games.minimax import Solver
from azero.games.notation import Notation
from azero.games.positions import random_positions
from azero.games.records.reader import read_position
from benchmarks.programs.chess_rules import perft, random_game, small_board_differences
from tests.helpers import game_of, outside_engine

GAME = game_of("8x8", "chess")
NOTATION = Notation(GAME)
PERFT = {
    chess.STARTING_FEN: 197_281,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -": 4_085_603,
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -": 43_238,
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": 422_333,
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": 2_103_487,
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": 3_894_594,
}
"""At depth 4, as the Chess Programming Wiki lists them."""


def state_of(text):
    return read_position(text, NOTATION).state


def names(state, mask):
    return {NOTATION.name(state, action) for action in np.flatnonzero(mask)}


@pytest.fixture(scope="module")
def states():
    return random_positions(GAME, np.arange(300) % 120, stream(0)).states


@pytest.mark.parametrize(("fen", "count"), PERFT.items())
def test_perft_is_as_published_also_in_a_mirror(fen, count):
    state = state_of(fen)
    assert perft(GAME, state, 4) == count
    assert perft(GAME, state[GAME.symmetries()[1].state], 3) == perft(GAME, state, 3)


@pytest.mark.parametrize(
    ("variant", "board", "count"), [("gardner", "5x5", 4775), ("losalamos", "6x6", 14_332)]
)
def test_perft_on_the_small_boards_is_that_of_fairy_stockfish(variant, board, count):
    game = game_of(board, "chess")
    assert perft(game, game.start(), 4) == count
    assert not small_board_differences(outside_engine("fairy-stockfish"), variant, 3, positions=4)


def test_random_games_agree_with_python_chess():
    endings = {random_game(GAME, stream(number))[1] for number in range(12)}
    assert len(endings) > 2 and not any(ending.startswith("differs") for ending in endings)


@pytest.mark.parametrize(
    ("position", "ending"),
    [
        ("f3 e5 g4 Qh4", "checkmate"),
        ("7k/8/6Q1/8/8/8/8/K7 b", "stalemate"),
        ("7k/8/8/8/8/8/1r6/KB6 w - - 0 1 Kxb2", "pieces to mate"),
        ("7k/8/8/8/8/8/8/KR6 w - - 99 80 Rb2", "fifty moves"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80 Ra8", "checkmate"),
        ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "repetition"),
        ("Nf3 Nf6 Rg1 Ng8 Rh1 Nf6 Rg1 Ng8 Rh1 Nf6", ""),  # at first White could still castle
        ("e4 Nf6 e5 d5 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8 Ng1 Nf6", ""),  # or take en passant
        ("e4 e5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "repetition"),  # here nothing could
    ],
)
def test_each_ending_is_named(position, ending):
    told = GAME.why_over(state_of(position))
    assert told.endswith(ending) and bool(told) == bool(ending)


def mates(board):
    def after(move):
        board.push(move)
        return board.is_checkmate(), board.pop()

    return {move.uci() for mate, move in map(after, list(board.legal_moves)) if mate}


def test_forced_moves_are_the_mates_or_else_rule_out_only_moves_that_allow_one(states):
    narrowed = 0
    for state, moves, result in zip(states, *GAME.tactics(states)[1:], strict=True):
        board = chess.Board(GAME.write_set_up(state))
        offered = names(state, moves)
        sign = 1 if board.turn else -1
        if winning := mates(board):
            assert (offered, result) == (winning, sign)
            continue
        losing = names(state, GAME.legal(state)) - (set() if result == -sign else offered)
        assert np.isnan(result) or result == -sign
        narrowed += bool(losing)
        for name in losing:
            board.push_uci(name)
            assert mates(board)
            board.pop()
    assert narrowed > 2


def test_no_move_is_ruled_out_that_draws_before_the_mate():
    doomed = "k7/8/1K6/8/8/8/8/7R b - - {} 80"
    assert GAME.tactics(state_of(doomed.format(98))[None]).result[0] == 1
    assert GAME.tactics(state_of(doomed.format(99))[None]).open[0]


@pytest.mark.parametrize(
    ("fen", "gain"),
    [
        ("k7/8/8/3p4/8/8/8/K2R4 w", 1),
        ("k7/8/4p3/3p4/8/8/8/K2R4 w", 0),
        ("k7/8/4p3/3q4/8/8/8/K2R4 w", 4),
        ("k2r4/8/8/3p4/8/8/3R4/K2R4 w", 1),  # the rook behind joins in
        ("k2r4/3r4/8/3p4/8/8/3R4/K2R4 w", 0),
        ("8/8/4k3/3p4/8/8/B7/K2R4 w", 1),  # the king may not take back
    ],
)
def test_an_exchange_is_played_out(fen, gain):
    assert exchange(rows.position_of(state_of(fen), 8), 27) == gain


def test_the_planes_show_the_pieces_and_attacks_from_the_movers_side(states):
    for state, planes in zip(states[::6], GAME.encode_batch(states[::6], True), strict=True):
        board = chess.Board(GAME.write_set_up(state))
        seen = board if board.turn else board.mirror()
        for square in chess.SQUARES:
            at = planes[:, 7 - square // 8, square % 8]
            piece = seen.piece_at(square)
            due = [piece.piece_type - 1 + 6 * (not piece.color)] if piece else []
            assert np.flatnonzero(at[:12]).tolist() == due
            for colour, first in ((chess.WHITE, 16), (chess.BLACK, 24)):
                attackers = [seen.piece_type_at(one) - 1 for one in seen.attackers(colour, square)]
                assert set(np.flatnonzero(at[first : first + 6])) == set(attackers)
                assert 4 * at[first + 6] == len(attackers)
        assert planes[38, 0, 0] == board.is_check()


def test_compiled_minimax_gives_the_scores_of_the_plain_one(states):
    compiled, plain = (
        GAME.solver(2).best_moves(states[40:44]),
        Solver(GAME, 2).best_moves(states[40:44]),
    )
    assert all(map(np.array_equal, compiled, plain))


def test_the_baselines_play_by_material():
    greedy = state_of("k7/8/4p3/3p3n/8/8/8/K2Q4 w")
    assert names(greedy, GAME.rule_moves(greedy[None])[0]) == {"d1h5"}
    fork = state_of("r3k3/7p/8/3N4/8/8/P7/K7 w")
    assert names(fork, MinimaxAgent(3).equal_moves(GAME, fork[None])[0]) == {"d5c7"}


@pytest.mark.parametrize("board", ["8x8", "6x6", "5x5"])
def test_endgames_are_legal_open_and_varied(board):
    game = game_of(board, "chess")
    states = game.endgames(100, stream(0))
    assert game.listing(states).open.all() and set(game.listing(states).player) == {0, 1}
    assert {5, -5, 9, -9} <= set(game.material(states).tolist())
    for state in states:
        assert np.array_equal(game.read_set_up(game.write_set_up(state))[0], state)


def test_the_recent_moves_lead_to_the_same_state(states):
    for state in states[::5]:
        fen, moves = GAME.with_recent_moves(state)
        assert np.array_equal(state_of(" ".join([fen, *moves])), state)
