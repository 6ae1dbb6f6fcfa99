import re
from pathlib import Path

from azero.games.records.sgf import game_tree
from tests.helpers import game_of, json_lines


def test_the_arena_saves_five_in_a_row_and_nothing_else(azero):
    common = ["players=[rules,random]", "games=4", "workers=1", "verdict=false", "out=o"]
    azero("arena", "boards=[3x3,9x7k5]", *common)
    trees = Path("o/games.sgf").read_text().splitlines()
    for tree, game in zip(trees, json_lines("o/games.jsonl")[4:], strict=True):
        result = {1: "B+", 0: "0", -1: "W+"}[game["result"]]
        assert tree.startswith("(;FF[4]GM[4]SZ[9:7]")
        assert f"PB[{game['first']}]PW[{game['second']}]RE[{result}]" in tree
        nodes = re.findall(r";([BW])\[(.)(.)\]", tree)
        assert " ".join(f"{x}{7 - 'abcdefg'.index(y)}" for _, x, y in nodes) == game["moves"]
        assert ("BW" * 32).startswith("".join(colour for colour, _, _ in nodes))
    azero("arena", "game=connect4", "boards=[7x6k5]", *common)
    assert not Path("o/games.sgf").exists()


def test_names_are_escaped():
    assert game_tree(game_of("15x15k5"), [112, 14], ["runs\\[é]", "b"], -1) == (
        "(;FF[4]GM[4]SZ[15]CA[UTF-8]PB[runs\\\\[é\\]]PW[b]RE[W+];B[hh];W[oa])\n"
    )
