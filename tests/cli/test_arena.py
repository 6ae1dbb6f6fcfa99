import csv
import math
from pathlib import Path

import pytest

from azero.games.notation import Notation
from azero.run.tracking.console import Bar
from tests.helpers import TINY, game_of, json_lines, results

# Percent won, percent drawn and mean moves, on 3x3, 5x5, 9x9 and 10x10.
CLASSIC = {
    ("random", "random"): [
        (43.65, 12.7, 7.63),
        (20, 60.1, 23.7),
        (2.3, 95.3, 80.7),
        (1.3, 97.4, 99.8),
    ],
    ("rules", "random"): [
        (90.4, 9, 6.2),
        (53.2, 46.5, 21.6),
        (45.1, 54.9, 64.9),
        (31.5, 68.5, 86.6),
    ],
    ("rules", "rules"): [(0, 100, 9), (0.5, 99.1, 25), (0, 100, 81), (0, 100, 100)],
    ("rules:ordered", "random"): [
        (90.82, 8.54, 6.14),
        (56.5, 43.2, 20.6),
        (58.1, 41.9, 51.1),
        (42.9, 57.1, 73.7),
    ],
}


@pytest.mark.parametrize("pair", CLASSIC)
def test_the_classic_tables(azero, pair):
    boards, players = "boards=[3x3,5x5,9x9,10x10]", f"players=[{','.join(pair)}]"
    azero(
        "arena",
        players,
        boards,
        "games=4000",
        "opening_plies=0",
        "verdict=false",
        "workers=1",
        "out=o",
    )
    for match, (won, drawn, moves) in zip(results("o")["matches"], CLASSIC[pair], strict=True):
        for key, percent in (("wins", won), ("draws", drawn)):
            error = math.sqrt(percent * (100 - percent) / 4000)
            assert match[key] / 40 == pytest.approx(percent, abs=4 * error + 0.01)
        assert match["moves"]["mean"] == pytest.approx(moves, rel=0.02)


def pairings(folder):
    return [tuple(match["players"]) for match in results(folder)["matches"]]


def test_round_robin_gauntlet_and_self_play(azero):
    quick = ["games=2", "verdict=false", "workers=1", "out=o"]
    azero("arena", "players=[rules,random,minimax:1]", *quick)
    assert pairings("o") == [("rules", "random"), ("rules", "minimax:1"), ("random", "minimax:1")]
    azero("arena", "players=[rules,random]", "against=[minimax]", *quick)
    assert pairings("o") == [("rules", "minimax"), ("random", "minimax")]
    azero("arena", "players=[rules,rules,random,random]", *quick)
    assert pairings("o") == [("rules", "rules"), ("rules", "random"), ("random", "random")]


def test_a_run_alone_meets_the_baselines_on_its_boards_and_can_be_laddered(azero, trained):
    quick = ["games=2", "verdict=false", "workers=1", "out=o"]
    azero("arena", f"players=[{trained}:2]", *quick)
    assert [(m["board"], m["players"][1]) for m in results("o")["matches"]] == [
        (board, opponent)
        for board in ("3x3k3", "4x3k3")
        for opponent in ("random", "rules", "minimax", "untrained:2")
    ]
    azero(
        "arena", f"players=[{trained}:0]", "ladder=true", "boards=[5x5]", "against=[rules]", *quick
    )
    assert len(pairings("o")) == 4 + 3 and len(results("o")["ratings"]) == 5


def test_the_files_agree_with_the_games_and_repeat_for_a_seed(azero, trained):
    command = [
        "arena",
        f"players=[{trained}:4,mcts:5]",
        "boards=[3x3]",
        "games=61",
        "search=gumbel",
    ]
    for out, more in (("a", "workers=1"), ("b", "workers=2")):
        azero(*command, more, "verdict=false", f"out={out}")
    azero(*command, "seed=1", "workers=1", "verdict=false", "out=c")
    games, (match,) = json_lines("a/games.jsonl"), results("a")["matches"]
    assert games == json_lines("b/games.jsonl") != json_lines("c/games.jsonl")
    assert results("a")["settings"]["search"]["name"] == "gumbel"
    game = game_of("3x3")
    assert all(game.result(Notation(game).read(g["moves"]).states[0]) == g["result"] for g in games)
    assert all(
        a["moves"][:5] == b["moves"][:5] for a, b in zip(games[::2], games[1::2], strict=False)
    )
    assert match["as_first"]["wins"] == sum(g["result"] == 1 for g in games[::2])
    assert match["as_second"]["wins"] == sum(g["result"] == -1 for g in games[1::2])
    assert match["wins"] + match["draws"] + match["losses"] == match["games"] == len(games) == 61
    assert match["distinct_games"] == len({g["moves"] for g in games})
    (row,) = csv.DictReader(Path("a/results.csv").read_text().splitlines())
    assert (row["opponent"], int(row["as_first_wins"])) == ("mcts:5", match["as_first"]["wins"])


def test_exact_verdicts(azero):
    azero("arena", "players=[minimax,rules,random]", "games=40", "workers=1", "out=o")
    stored, game = results("o"), game_of("3x3")
    perfect, rules, random = stored["verdicts"]
    assert (perfect["mistake_rate"], perfect["positions"], perfect["all_positions"]) == (
        0,
        4520,
        True,
    )
    assert perfect["as_first"]["beatable"] is perfect["as_second"]["beatable"] is False
    assert 0 < rules["mistake_rate"] < random["mistake_rate"]
    for verdict, seat, winner in ((rules, "as_second", 1), (random, "as_first", -1)):
        assert game.result(Notation(game).read(verdict[seat]["losing_line"]).states[0]) == winner
    own, other = stored["matches"][1]["below_value"]
    assert own == 0 < other


def test_a_large_solvable_board_is_sampled_and_a_lost_seat_is_beatable(azero):
    azero("arena", "players=[minimax,minimax]", "boards=[4x4k3]", "games=2", "workers=1", "out=o")
    (verdict,) = results("o")["verdicts"]
    assert (verdict["mistake_rate"], verdict["all_positions"]) == (0, False)
    assert (verdict["as_first"]["beatable"], verdict["as_second"]["beatable"]) == (False, True)


@pytest.mark.parametrize(("game", "board"), [("connect4", "5x4"), ("othello", "4x4")])
def test_every_player_plays_the_other_games(azero, game, board):
    chosen = [f"game={game}", "workers=1"]
    azero("train", *TINY, *chosen, f"boards=[{board}]", "budget.iterations=2", "run_dir=r")
    others = "against=[random,rules,rules:ordered,minimax:2,mcts:4,untrained:2,r:2,r:0]"
    azero("arena", "players=[minimax]", others, "games=2", "verdict=false", "workers=1", "out=o")
    assert all(match["below_value"][0] == 0 for match in results("o")["matches"])
    assert f"{game} {board}" in azero("analyze", "player=r").out
    assert (
        f"plays {game}, not in_a_row"
        in azero("arena", "players=[r]", "game=in_a_row", status=2).err
    )


def test_ctrl_c_keeps_the_finished_games_of_a_match(azero, monkeypatch):
    def interrupt(self, amount):
        raise KeyboardInterrupt

    monkeypatch.setattr(Bar, "advance", interrupt)
    azero("arena", "players=[rules,random]", "games=200", "workers=1", "out=o", status=130)
    assert results("o")["matches"][0]["games"] == len(json_lines("o/games.jsonl")) == 50
