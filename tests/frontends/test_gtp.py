"""azero as a GTP engine."""

import re
import subprocess
import sys
import threading

import pytest

from azero import InputError
from azero.frontends.gtp.player import UNTIMED_SECONDS, Clock, GtpPlayer, GtpSettings
from azero.frontends.gtp.position import RefusalError
from azero.frontends.gtp.protocol import Engine
from tests.helpers import fresh_checkpoint, game_of, json_lines, start

WALLS = "boardsize 7; komi 0.5; " + "; ".join(f"play b d{n}; play w e{n}" for n in range(1, 8))


def engine_of(player="rules", **settings):
    return Engine(GtpPlayer(GtpSettings.parse({"player": player, **settings})))


def last(engine, commands):
    """Return the answer to the last of some commands. Only that one may fail."""
    *before, (command, *words) = [line.split() for line in commands.split(";")]
    for earlier in before:
        engine.answer(earlier[0], earlier[1:])
    try:
        return engine.answer(command, words) or ""
    except RefusalError as error:
        return f"? {error}"


@pytest.mark.parametrize(
    ("commands", "answer"),
    [
        ("known_command undo", "true"),
        ("known_command lz-analyze", "false"),
        ("dance", "? unknown command"),
        ("boardsize 25", "? unacceptable size"),
        ("boardsize nine", "? syntax error"),
        ("komi nan", "? syntax error"),
        ("play b", "? syntax error"),
        ("play B J9; play w j9", "? illegal move"),
        ("play b i5", "? illegal move"),
        ("play b a2; play b b1; play w a1", "? illegal move"),
        ("play b a2; play b b1; undo; play w a1", ""),
        ("play b a2; play b b1; play w b2; play w a3; play w a1; play b a2", "? illegal move"),
        ("play b pass; play w pass; play b e5; komi 6; final_status_list alive", "E5"),
        ("fixed_handicap 2; undo", "? cannot undo"),
        ("fixed_handicap 10", "? invalid number of stones"),
        ("play b a1; fixed_handicap 2", "? board not empty"),
        ("set_free_handicap a1 a1", "? bad vertex list"),
        ("set_free_handicap c3 g7 pass", "? bad vertex list"),
        ("place_free_handicap 3", "C3 G7 C7"),
        (f"{WALLS}; play w b4; final_status_list dead", "B4"),
        (f"{WALLS}; play w b4; final_score", "B+6.5"),
        (f"{WALLS}; komi 7; final_score", "0"),
        (f"{WALLS}; komi 3.75; final_score", "B+3.25"),
        (f"boardsize 7; set_free_handicap a1 b7; {WALLS.partition('; ')[2]}; final_score", "B+4.5"),
        (
            f"boardsize 7; fixed_handicap 2; clear_board; {WALLS.partition('; ')[2]}; final_score",
            "B+6.5",
        ),
        ("reg_genmove b; undo", "? cannot undo"),
    ],
)
def test_a_commands_answer(commands, answer):
    assert last(engine_of(), commands) == answer


@pytest.mark.parametrize(
    ("side", "points"),
    [
        (19, "D4 Q16 D16"),
        (19, "D4 Q16 D16 Q4 K10"),
        (19, "D4 Q16 D16 Q4 D10 Q10"),
        (19, "D4 Q16 D16 Q4 D10 Q10 K4 K16 K10"),
        (13, "D4 K10"),
        (7, "C3 E5 C5 E3"),
    ],
)
def test_handicap_stones_go_where_the_specification_puts_them(side, points):
    assert last(engine_of(), f"boardsize {side}; fixed_handicap {len(points.split())}") == points


def test_a_player_that_wants_to_pass_first_captures_what_it_must(monkeypatch):
    engine = engine_of()
    last(engine, f"{WALLS}; play w b4")
    monkeypatch.setattr("azero.agents.baselines.RulesAgent.act", lambda *question: [49])
    moves = [last(engine, "play w pass; genmove b") for _ in range(5)]
    assert sorted(moves) == ["A4", "B3", "B5", "C4", "pass"]


@pytest.mark.parametrize("limits", [(10, 0, 0), (5, 10, 5), (0, 1, 1), (0, 30, 25)])
def test_a_clock_is_used_but_never_overrun(limits):
    (left, period, stones), clock, due, total = limits, Clock(*limits), 0, 0
    for _ in range(100):
        seconds = clock.allowance(moves_ahead=15) + 0.005
        clock.spend(seconds)
        left, total = left - seconds, total + seconds
        if left < 0 and not due:
            left, due = left + period, stones
        assert left >= 0
        if due and not (due := due - 1):
            left, due = period, stones
    assert total > 8


def test_a_games_shipped_network_plays_by_default():
    engine = engine_of(None, game={"name": "othello"})
    assert last(engine, "known_command lz-analyze") == "true"
    assert last(engine, "time_settings 0 1 100; genmove b") in ("C2", "B3", "E4", "D5")
    assert last(engine_of(None), "time_settings 0 1 100; genmove b")[0] in "CDEFG"


def test_a_client_sees_only_answers_and_can_stop_an_analysis(tmp_path):
    fresh_checkpoint(game_of("5x5", "go")).save(tmp_path / "go.safetensors")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with start("engine", "protocol=gtp", f"player={tmp_path}/go.safetensors", **pipes) as engine:
        engine.stdin.write("# hello\r\n\r\n7\tname # who\r\n8 undo\nlz-analyze W interval 1\n")
        engine.stdin.flush()
        lines = [engine.stdout.readline() for _ in range(6)]
        rest, _ = engine.communicate("time_settings 0 1 1\ntime_left b 0.1 1\ngenmove b\nquit\n")
    assert lines[:5] == ["=7 azero\n", "\n", "?8 cannot undo\n", "\n", "=\n"]
    assert re.match(r"info move (\w+) visits \d+ winrate \d+ prior \d+ order 0 pv \1", lines[5])
    assert re.fullmatch(r"(info .*\n)*\n= \n\n= \n\n= ([A-E][1-5]|pass)\n\n= \n\n", rest)
    assert engine.returncode == 0


def test_the_arena_plays_othello_against_azeros_own_engine(azero):
    own = f"gtp:{sys.executable} -m azero engine protocol=gtp game=othello player=rules:ordered"
    common = "game=othello", "boards=[4x4]", "games=8", "workers=1", "verdict=false"
    azero("arena", f"players=[{own},rules:ordered]", *common, "out=a")
    azero("arena", "players=[rules:ordered,rules:ordered]", *common, "out=b")
    relayed, direct = ([game["moves"] for game in json_lines(f"{out}/games.jsonl")] for out in "ab")
    assert relayed == direct and "pass" in "".join(direct)


def test_hex_is_played_with_its_swap():
    engine = engine_of(game={"name": "hex", "swap": True})
    assert (
        last(engine, "boardsize 3 3; play b b1; play w swap-pieces; play b a2") == "? illegal move"
    )
    assert last(engine, "play b c1; play w a1; play b b2; play w a3; genmove b") == "B3"
    assert (last(engine, "final_score"), last(engine, "genmove w")) == ("B+", "resign")


def test_either_colour_may_move_in_hex():
    engine = engine_of(game={"name": "hex"})
    assert re.fullmatch("[A-G][1-7]", last(engine, "genmove w"))
    assert last(engine, "boardsize 3; play w a2; play w b2; genmove w") in ("C1", "C2")


def test_a_cleanup_captures_dead_stones_that_do_not_decide_the_game(monkeypatch):
    engine = engine_of()
    last(engine, f"{WALLS}; komi -20; play w b4")
    monkeypatch.setattr("azero.agents.baselines.RulesAgent.act", lambda *question: [49])
    assert last(engine, "reg_genmove b") == "pass"
    moves = [last(engine, "kgs-genmove_cleanup b") for _ in range(5)]
    assert sorted(moves) == ["A4", "B3", "B5", "C4", "pass"]


def test_a_pass_does_not_wait_for_a_slow_count(monkeypatch):
    engine, answered, counted = engine_of("go9"), threading.Event(), threading.Event()

    def slow_count(game, state):
        answered.wait(30)
        counted.set()

    last(engine, f"{WALLS}; play w b4; time_settings 0 1 100")
    monkeypatch.setattr("azero.agents.network.NetworkAgent.act_by", lambda *question: [49])
    monkeypatch.setattr("azero.frontends.gtp.player.dead_stones_decide", slow_count)
    assert last(engine, "genmove b") == "pass" and not counted.is_set()
    answered.set()


def test_a_file_is_loaded_whole_or_up_to_a_move(tmp_path):
    walls = "".join(f";B[d{row}];W[e{row}]" for row in "abcdefg")
    (tmp_path / "game.sgf").write_text(f"(;SZ[7]KM[2.5]{walls};B[aa];B[ab])")
    engine, load = engine_of(), f"loadsgf {tmp_path / 'game.sgf'}"
    assert (last(engine, load), last(engine, "final_score")) == ("white", "B+4.5")
    assert last(engine, f"{load} 16") == "black"
    assert last(engine, f"{load} 3; play b d7") == "? illegal move"
    assert last(engine, "play b d6") == ""
    with pytest.raises(InputError, match="cannot read"):
        last(engine, f"{load}x")


def test_a_problem_that_names_no_side_to_move_is_loaded_for_black(tmp_path):
    (tmp_path / "problem.sgf").write_text("(;SZ[7]AB[aa][cc]AW[dd])")
    assert last(engine_of(), f"loadsgf {tmp_path / 'problem.sgf'}") == "black"


def test_a_report_of_the_time_left_does_not_outlast_its_game():
    clock = Clock()
    clock.report(30, 0)
    clock.restart()
    assert clock.allowance(moves_ahead=15) == UNTIMED_SECONDS
    clock.report(5, 1)
    clock.spend(1)
    assert clock.allowance(moves_ahead=15) == UNTIMED_SECONDS


def test_lizzie_can_read_the_version_and_choose_how_many_moves_it_sees():
    engine = engine_of("go9")
    assert int(last(engine, "version").split()[0].split(".")[1]) >= 15
    for words, moves in (("b interval 1 minmoves 60", 60), ("1 maxmoves 1", 1)):
        report = next(filter(None, last(engine, f"lz-analyze {words}")))
        assert report.count("info move") == moves
    assert last(engine, "lz-analyze 1 avoid b a1 1") == "? cannot avoid moves"


def test_the_win_rate_of_a_narrow_sure_win_is_high():
    black, white = "a1 a2 a4 b1 b2 b3 b4 b5 c1 c2 c3 c4 c5", "d1 d2 d3 d4 d5 e2 e4"
    plays = [f"play {c} {own}" for c, all_ in (("b", black), ("w", white)) for own in all_.split()]
    commands = ["boardsize 5", "komi 4.5", *plays, "play w pass", "lz-analyze b 1"]
    best = next(filter(None, last(engine_of("go9"), ";".join(commands)))).split()
    assert (best[2], best[6]) == ("pass", "10000")
