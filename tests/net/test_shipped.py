"""The networks that come with azero."""

import pytest

from azero.net.checkpoint import shipped
from tests.helpers import ROOT, results, yardstick

HOMES = {
    "chess": "8x8",
    "connect4": "7x6k4",
    "go9": "9x9",
    "gomoku15": "15x15k5",
    "gomoku8": "8x8k5",
    "hex7": "7x7",
    "othello6": "6x6",
    "othello8": "8x8",
    "tictactoe": "3x3k3",
}


def test_each_is_small_and_documented():
    page = (ROOT / "checkpoints" / "README.md").read_text()
    assert shipped().keys() == HOMES.keys()
    for name, path in shipped().items():
        assert path.stat().st_size < 2_000_000 and f"| `{name}` |" in page


@pytest.mark.parametrize("name", HOMES)
def test_each_plays_by_name_and_beats_the_rules(azero, name):
    azero("arena", f"players=[{name}:0,rules]", "games=40", "workers=1", "out=o")
    match = next(m for m in results("o")["matches"] if m["board"] == HOMES[name])
    assert match["wins"] > match["losses"] if name == "tictactoe" else match["score"] >= 0.8


def test_connect4_without_search_errs_less_than_a_depth_5_minimax(azero):
    """AlphaZero.jl gives 7.3% for that."""
    positions = f"positions={yardstick('connect4/pons.csv')}"
    table = azero("analyze", "player=connect4:0", positions, "workers=1", "out=a.jsonl").out
    name, count, mistakes, _ = table.splitlines()[-1].split()
    assert (name, count) == ("all", "6000") and int(mistakes) < 0.073 * 6000
