import io
import os
import re
import subprocess
import sys

import pytest

from azero.frontends.chequered import chequered
from azero.frontends.common.history import History
from azero.games.notation import Notation
from tests.frontends.brittle import Brittle
from tests.helpers import ROOT, fresh_checkpoint, game_of, start

ORDERED = "player=rules:ordered"


@pytest.fixture
def play(azero, monkeypatch):
    """Run `azero play` on typed lines, and return what it prints."""

    def call(typed, *overrides, status=0):
        data = typed if isinstance(typed, bytes) else typed.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), "utf-8"))
        return azero("play", "device=cpu", *overrides, status=status).out

    return call


def moves_of(out):
    return out.rpartition("Moves: ")[2].strip()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_whole_game_is_won_in_a_real_terminal():
    ours, theirs = os.openpty()
    pipes = {"stdin": theirs, "stdout": theirs, "env": os.environ | {"NO_COLOR": ""}}
    with start("play", ORDERED, **pipes) as process:
        os.close(theirs)  # so that reading fails, not hangs, if the game dies
        seen = b""
        for turn, move in enumerate([b"a3", b"c1", b"A1", b"b1", None], 1):
            while seen.count(b"Your move") < turn and b"Moves:" not in seen:
                seen += os.read(ours, 4096)
            if move:
                os.write(ours, move + b"\n")
        assert process.wait(60) == 0 and not process.stderr.read()
    os.close(ours)
    assert b"You win!\r\nMoves: a3 b2 c1 c3 a1 a2 b1" in seen and b"\x1b[1;34mX" in seen


def test_no_arguments_mean_tic_tac_toe_against_the_shipped_network(play):
    out = play("".join(f"{digit}\n" for digit in range(1, 10)))
    assert out.startswith("in_a_row 3x3k3. X: you. O: tictactoe.")
    assert not game_of("3x3").survey(Notation(game_of("3x3")).read(moves_of(out)).states).open[0]


@pytest.mark.parametrize(
    ("overrides", "title"),
    [
        (["player=gomoku8:0"], "in_a_row 8x8k5. X: you. O: gomoku8:0."),
        (["board=8x8k5"], "in_a_row 8x8k5. X: you. O: gomoku8."),
        (["board=15x15k5"], "in_a_row 15x15k5. X: you. O: gomoku15."),
        (["game=connect4"], "connect4 7x6k4. X: you. O: connect4."),
        (["game=othello"], "othello 6x6. X: you. O: othello6."),
        (["game=othello", "player=random"], "othello 8x8. X: you. O: random."),
        (["game=tests.toys.Pile", "board=3x3"], "Pile 3x3. X: you. O: mcts:400."),
    ],
)
def test_the_board_and_the_opponent_suit_each_other(play, overrides, title):
    assert play("", *overrides).startswith(title)


def test_wrong_moves_are_explained_and_asked_again(play):
    out = play(b"\xef\xbb\xbf1\r\nA3\n\nz9\n0\n\xff\x1b[2J\n 9 \n", ORDERED)
    assert "Cannot play 'A3': a3 is taken." in out and "'z9': 3x3k3 has no such move" in out
    assert out.count("Cannot play") == 4 and "\x1b" not in out
    assert "Game left unfinished." in out and moves_of(out) == "a3 b2 c1 c3"


def test_undo_returns_to_your_turn_from_either_side(play):
    out = play("undo\nc1\nundo\na1\nquit\nb1\n", ORDERED, "side=second")
    assert "Nothing to undo." in out and "Took back c1 a3." in out
    assert moves_of(out) == "b2 a1 a3"


def test_undo_takes_back_one_move_of_an_extra_turn(play):
    out = play("c3\na3\nundo\nundo\n", "game=tests.toys.Pile", "board=3x3", ORDERED)
    assert re.findall(r"Took back (\w+)", out) == ["a3", "c3"] and moves_of(out) == "-"


def test_a_hint_comes_from_the_opponent_or_else_the_shipped_network(play):
    assert "Hint: tictactoe would play a1" in play("a3\nc1\nhint\n", ORDERED)  # the only block
    assert re.search(r"minimax would play \w+, .* score 50%", play("hint\n", "player=minimax"))


def test_simulations_and_aids_are_named(play):
    assert "tictactoe uses 64 simulations of puct with the solver, forced" in play("")
    plain = play("hint\n", "player=tictactoe:8", "recipe=alphazero")
    assert plain.count("8 simulations of puct with no aids.") == 2


def test_a_fault_in_the_users_game_keeps_the_game_so_far(play, monkeypatch):
    game = ["game=tests.frontends.brittle.Brittle", "board=3x3", ORDERED]
    play("", *game)  # it passes its check now
    monkeypatch.setattr(Brittle, "fails_at", 6)
    out = play("c3\na3\nundo\n", *game)  # taking three earns another turn
    assert "Cannot play 'a3': Brittle.step failed: KeyError" in out and "Took back c3." in out
    monkeypatch.setattr(Brittle, "fails_at", 8)
    out = play("a3\n\nundo\nc3\n", *game)
    assert out.count("(brittle.py, line 19)") == 2 and moves_of(out) == "c3"
    assert moves_of(play("a3\n", *game, status=2)) == "a3"


def test_a_users_game_is_checked_first(azero, tmp_path):
    (tmp_path / "halves.py").write_text(
        "from tests.toys import Pile\n"
        "class Halves(Pile):\n"
        "    def result(self, state): return None if state[0] else 0.5\n"
    )
    assert "Game contract" in azero("play", "game=halves.Halves", "board=3x3", status=2).err


def test_digits_are_columns_in_connect4(play):
    out = play("5\n1\n", "game=connect4", "board=3x3k3", ORDERED)
    assert "Cannot play '5'" in out and moves_of(out) == "1 2"


def test_from_to_moves_are_listed(play):
    out = play("b1/2\n", "game=tests.toys.Hexapawn", "board=3x3", "player=minimax")
    assert "Legal: a1/2 b1/2 c1/2" in out and moves_of(out).startswith("b1/2 ")


def test_a_person_can_pass_in_othello(play):
    table = ["game=othello", "board=4x4"]
    pair = ["player=random", "against=rules:ordered"]
    games = (moves_of(play("", *table, *pair, f"seed={seed}")).split() for seed in range(50))
    watched = next(moves for moves in games if "pass" in moves[::2])
    out = play("\n".join(watched[::2]), *table, ORDERED)
    assert "Legal: pass" in out and moves_of(out).split() == watched


@pytest.mark.parametrize(
    "player",
    ["random", "minimax:2", "mcts:8", "untrained:2", "tictactoe:0"]
    + [ROOT / f"tests/fixtures/format1/{name}.safetensors" for name in ("q_learning", "ppo")],
    ids=lambda player: getattr(player, "stem", player),
)
def test_every_kind_of_player_can_be_watched(play, player):
    out = play("", f"player={player}", "against=minimax")
    assert "Your move" not in out and re.search(r"It is a draw|minimax \(O\) wins", out)


def test_a_seed_repeats_a_game_and_none_varies_it(play):
    table = ["player=random", "against=random", "board=6x6k4"]
    assert play("", *table, "seed=3") == play("", *table, "seed=3")
    assert len({play("", *table) for _ in range(3)}) > 1


def test_an_outside_engine_plays_and_is_ended(play, tmp_path):
    (tmp_path / "stub.py").write_text(
        "import sys\n"
        "for line in sys.stdin:\n"
        "    word = line.split()[0]\n"
        "    if word == 'END': open('ended', 'w').close(); break\n"
        "    if word != 'INFO': print('OK' if word == 'START' else '0,0', flush=True)\n"
    )
    out = play("b2\n", f"player=engine:{subprocess.list2cmdline([sys.executable, 'stub.py'])}")
    assert moves_of(out) == "b2 a3" and (tmp_path / "ended").exists()


@pytest.mark.parametrize(
    ("overrides", "complaint"),
    [
        (["player=nowhere"], "no checkpoint or run folder exists"),
        (["player=own.safetensors", "game=othello"], "plays in_a_row, not othello"),
        (["player=engine:true", "game=othello"], "cannot play othello"),
        (["board=2x2"], "sides run from 3 to 26"),
        (["ui=gui"], "'terminal' or 'web'"),
        (["against=random", "side=second"], "side has no meaning"),
        (["review=games.jsonl"], "Add ui=web"),
    ],
)
def test_bad_input_gets_a_short_error(azero, tmp_path, overrides, complaint):
    fresh_checkpoint(game_of("3x3")).save(tmp_path / "own.safetensors")
    assert complaint in azero("play", *overrides, status=2).err


def test_go_is_counted_without_dead_stones(play, monkeypatch):
    white = iter([f"e{row}" for row in range(1, 8)] + ["b4", "pass"])
    notation = Notation(game_of("7x7", "go"))
    monkeypatch.setattr(
        "azero.agents.baselines.RulesAgent.act", lambda *asked: [notation.names.index(next(white))]
    )
    black = "".join(f"d{row}\n" for row in range(1, 8))
    out = play(f"{black}pass\npass\n", "game=go", "game.komi=0.5", "board=7x7", "player=rules")
    assert "Taken off as dead: b4.\nWith them alive, O leads by 15.5." in out
    assert "In the end, X leads by 6.5." in out and "You win!" in out
    assert "KM[0.5]RE[B+6.5];B[dg]" in out

    white = iter([f"e{row}" for row in range(1, 8)] + ["b4", "pass"])
    typed = f"{black}d1\npass\npass\na1\nd4\n\n"
    out = play(typed, "game=go", "game.komi=0.5", "board=7x7", "player=rules")
    assert "Cannot play 'd1': d1 is taken." in out and "There is no stone on 'a1'." in out
    assert "rules (O) wins." in out and "RE[W+" in out


def test_a_person_sees_the_owners_and_resigns(play):
    out = play("c3\nowners\nresign\n", "game=go", "board=5x5", "player=untrained:2")
    assert "likely owners" in out and "untrained:2 (O) wins by resignation." in out


def test_chess_shows_pieces_from_your_side_and_says_how_it_ended(play):
    out = play("flip\ne5\nquit\n", "game=chess", "player=rules:ordered", "side=second")
    assert re.search(r" 8  ♜ ♞ ♝ ♚ ♛ ♝ ♞ ♜\n +h g f e d c b a(?s:.*) 8  ♜ ♞ ♝ ♛ ♚", out)
    assert "Your move (Black)" in out and moves_of(out).split()[1] == "e7e5"
    watched = play("", "game=chess", "board=5x5", "player=rules", "against=random", "seed=1")
    assert "rules (White) wins by checkmate." in watched and "Black is in check." in watched


def test_a_chequered_board_marks_the_last_move_and_a_check():
    history = History(Notation(game_of("8x8", "chess")), "e4 f5 Qh5")
    squares = re.findall(r"48;5;(\d+);38;5;(\d+)m (.)", chequered(history, flipped=False))
    assert len(squares) == 64 and squares[56] == ("137", "231", "♜")
    assert (squares[4], squares[31]) == (("167", "16", "♚"), ("143", "231", "♛"))
