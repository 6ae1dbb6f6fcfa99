"""SGF as servers and programs really write it, and the formats that are refused by name."""

import json

import pytest

import azero as api
from azero.games.records.reader import read_games
from azero.games.records.sgf import game_tree
from tests.helpers import game_of, json_lines

WALLS = "".join(f";B[e{row}];W[f{row}]" for row in "abcdefghi")
"""Black has 45 points, and White 36."""
LEFT_DEAD = f"{WALLS};B[];W[be];B[ce];W[];B[]"


@pytest.fixture
def read(tmp_path):
    def read_(text, encoding="utf-8", **keywords):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return api.read_positions(tmp_path / "file", **keywords)

    return read_


@pytest.fixture
def analyze(azero, tmp_path):
    def analyze_(text, *more):
        (tmp_path / "file").write_text(text)
        out = azero("analyze", "positions=file", *more).out
        return [json.loads(line) for line in out.splitlines()]

    return analyze_


@pytest.mark.parametrize(
    ("properties", "settings"),
    [
        ("KM[325]", {"komi": 6.5}),
        ("KM[375]RU[Chinese]AP[GNU Go:3.8]AP[foxwq]", {"komi": 7.5}),
        ("KM[350]RU[Chinese]AP[foxwq]", {"komi": 7}),
        ("KM[650]RU[Japanese]", {"komi": 6.5}),
        ("KM[50]RU[Japanese]AP[foxwq]", {"komi": 0.5}),
        ("KM[3.75]", {"komi": 7.5}),
        ("KM[-40]", {"komi": -40}),
        ("KM[5,50]", {"komi": 5.5}),
        ("HA[2]AB[cg][gc]", {"komi": 0.5, "handicap": 2}),
        ("HA[3]KM[0]RU[AGA]AB[cg][gc][cc]", {"komi": 0, "handicap": 2}),
        ("HA[2]KM[0]RU[NZ]AB[cg][gc]", {"komi": 0}),
        ("HA[2]KM[0];B[cg];B[gc]", {"komi": 0, "handicap": 2}),
    ],
)
def test_the_komi_and_the_handicap_are_read(read, properties, settings):
    (position,) = read(f"(;SZ[9]{properties})")
    assert position.game.rule_settings() == settings
    assert position.to_move == ("HA" in properties)


def test_each_game_has_its_own_komi_unless_one_is_typed(analyze):
    text = "".join(f"(;GM[1]SZ[9]KM[{komi}]{WALLS};B[];W[])" for komi in (6.5, 10.5))
    own, typed = analyze(text, "player=rules"), analyze(text, "player=rules", "game.komi=0")
    assert [(row["komi"], row["value"]) for row in own] == [(6.5, 1), (10.5, -1)]
    assert [(row["komi"], row["value"]) for row in typed] == [(0, 1), (0, 1)]


def test_a_network_sees_each_games_komi(analyze):
    text = "".join(f"(;GM[1]SZ[9]KM[{komi}]{WALLS})" for komi in (-10.5, 25.5))
    low, high = analyze(text, "player=go9:16")
    assert low["value"] > 0 > high["value"]


def test_openings_keep_their_komi_in_the_arena(azero, tmp_path):
    text = "".join(f"(;GM[1]SZ[5]KM[{komi}];B[cc])" for komi in (-30, 30))
    (tmp_path / "two.sgf").write_text(text)
    out = azero("arena", "players=[rules,rules]", "openings=two.sgf", "games=4", "out=o").out
    games = json_lines("o/games.jsonl")
    assert [(game["komi"], game["result"]) for game in games] == [(-30, 1)] * 2 + [(30, -1)] * 2
    assert "with a komi of -30 or 30" in out
    assert [own.game.komi for own in api.read_positions("o/games.sgf")] == [-30, -30, 30, 30]


@pytest.mark.parametrize(("result", "value"), [("RE[B+2.5]", -1), ("", -1), ("RE[W+T]", 1)])
def test_a_finished_game_has_its_own_result_or_else_the_agreed_one(analyze, result, value):
    (answer,) = analyze(f"(;GM[1]SZ[9]KM[6.5]{result}{LEFT_DEAD})", "player=rules")
    assert (answer["value"], answer["result"]) == (value, -value)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        *(("B+R", 1), ("W+0.5", -1), ("b+", 1), ("W", -1), ("Black wins by 3", 1)),
        *(("0", 0), ("Draw", 0), ("Jigo", 0)),
        *((text, None) for text in ("Both lost", "Disqualified", "Void", "?", "Withdrawn", "")),
    ],
)
def test_a_result_is_one_only_if_it_names_a_winner_or_a_draw(read, text, outcome):
    assert read(f"(;GM[1]SZ[9]RE[{text}];B[ee])")[0].outcome == outcome


@pytest.mark.parametrize(
    ("named", "encoding", "name"),
    [
        ("Shift_JIS", "cp932", "可能"),
        ("Big5", "cp950", "許功"),
        ("gb2312", "gbk", "乗"),
        ("Big5", "utf-8", "許"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_names(tmp_path, named, encoding, name):
    text = f"(;GM[1]CA[{named}]PB[{name}]SZ[9];B[ee]C[{name}];W[cc])"
    (tmp_path / "file").write_bytes(text.encode(encoding))
    (record,) = read_games(tmp_path / "file", game_of("9x9", "go"))
    assert (record.told.first, len(record.played)) == (name, 2)


def test_a_file_that_names_no_game_is_of_go_unless_the_user_says_otherwise(analyze):
    text = "(;FF[4]SZ[9];B[ee];W[cc])"
    named = [["player=rules"], ["player=gomoku8:0"], ["player=rules", "game=in_a_row"]]
    assert [analyze(text, *own)[0]["game"] for own in named] == ["go", "in_a_row", "in_a_row"]


@pytest.mark.parametrize(
    ("nodes", "moves"),
    [
        (";B[ee];W[cg];B[gg];PL[B]", "e5 c3 g3 pass"),
        (";B[ee];PL[W]", "e5"),
        (";B[ee];W[]PL[W]", "e5"),
        (";B[ee];B[ed];W[];B[tt];W[ia];B[];W[];B[]", "e5 pass e6 j9 pass pass"),
        (";B[ch];W[ah];B[di];W[bh];B[bi];W[ee];B[ai];W[ci];B[bi]", "c2 a2 d1 b2 b1 e5 a1 c1 b1"),
    ],
)
def test_turns_and_long_cycles_are_followed(read, nodes, moves):
    assert read(f"(;GM[1]SZ[9]{nodes})")[0].moves == moves.split()


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        (";B[ee];W[ee]", "e5 is taken"),
        (";B[ah];W[ai];B[bh];W[ee];B[ci];W[bi]", "suicide"),
        (";B[ah];W[bh];B[bi];W[ag];B[ee];W[ai];B[ah]", "retakes a ko"),
    ],
)
def test_an_illegal_move_is_refused_with_its_reason(read, nodes, reason):
    with pytest.raises(api.InputError, match=reason):
        read(f"(;GM[1]SZ[9]{nodes})")


@pytest.mark.parametrize(
    ("text", "moves", "outcome"),
    [
        ("(;AP[HexGui:0.9]GM[11]SZ[11];B[c10];W[a1];B[resign])", "c10 a1", -1),
        ("(;GM[11]SZ[5];B[b1];W[swap-pieces];B[b1])", "b1 swap b1", None),
        ("(;GM[11]SZ[5];B[b1];W[swap-pieces];W[a2];B[c3])", "b1 a2 c3", None),
        ("(;GM[11]SZ[5];B[b1];W[swap-sides];W[a2])", "b1 a2", None),
        (
            "(;FF[4]EV[hex.ch.1]SZ[13]RE[W]SO[littlegolem];W[mf];B[swap];W[kj];B[ie];W[resign])",
            "m6 swap k10 i5",
            -1,
        ),
    ],
)
def test_hex_is_read_from_hexgui_benzene_and_little_golem(read, text, moves, outcome):
    (position,) = read(text)
    assert (position.game.name, position.moves, position.outcome) == ("hex", moves.split(), outcome)


@pytest.mark.parametrize(
    "nodes", ["AB[a1][e1]AW[a3][b3][c3][d3]PL[W]", ";B[a1];B[e1];W[a3];W[b3];W[c3];W[d3]PL[W]"]
)
def test_a_hex_puzzle_is_set_up(analyze, nodes):
    (answer,) = analyze(f"(;GM[11]SZ[5]{nodes})", "player=minimax:1")
    assert answer["move"] in ("e2", "e3") and answer["value"] == 1


@pytest.mark.parametrize(
    "text",
    [
        "(;GM[1]SZ[9]KM[0.5]HA[2]RE[W+T]AB[cg][gc]AW[aa];W[ee];B[];W[ed])",
        "(;GM[11]SZ[5]RE[B+R];B[b1];W[swap-pieces];B[e5])",
    ],
)
def test_what_is_written_reads_back(read, text):
    record = read(text)[0]._record
    told, set_up = record.told, record.set_up
    again = read(game_tree(record.game, record.played, "ab", told.result, told.margin, set_up))[0]
    assert (again.state == record.state).all() and again.outcome == told.result
    assert again.game.rule_settings() == record.game.rule_settings()


@pytest.mark.parametrize("game", [None, "othello", "openspiel:chess"])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("(;GM[Othello]PC[club]TY[8]BO[8 -------- *]B[f5//1.20];)", "GGF"),
        ('[Event "Club"]\n\n1. f3 e5 2. g4 *', "PGN of chess"),
        ("1. c4 c5 2. Nf3", "PGN of chess"),
        ("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "FEN"),
    ],
)
def test_other_formats_are_refused_by_name(read, game, text, name):
    if game is None and "PGN" in name:  # it names its game
        assert read(text)[0].game.name == "chess"
        return
    with pytest.raises(api.InputError, match=name):
        read(text, game=game)
