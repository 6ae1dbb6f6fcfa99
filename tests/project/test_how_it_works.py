"""The numbers in docs/how-it-works.md are those of the real search and the real defaults."""

import itertools
import re

import numpy as np
import pytest

from azero.base.settings import flatten
from benchmarks.tables import worked_search as worked
from tests.helpers import ROOT, AlphaZeroRun

PAGE = (ROOT / "docs/how-it-works.md").read_text("utf-8")


def test_the_page_shows_what_the_search_does():
    board = worked.NOTATION.draw(worked.NOTATION.read(worked.POSITION).states[0])
    for shown in (board, worked.puct_table(), *map(worked.result_table, ["puct", "gumbel"])):
        assert shown in PAGE


def test_the_pages_formulas_are_those_of_the_search():
    roots = [worked.search("puct", count).roots[0] for count in range(30)]
    for before, after in itertools.pairwise(roots):
        taken = (after.moves.visits - before.moves.visits).argmax()
        assert worked.puct_scores(before)[taken] == pytest.approx(worked.puct_scores(before).max())
    found = worked.search("gumbel")
    moves = found.roots[0].moves
    odds = moves.prior * np.exp(worked.gumbel_boosts(moves))
    assert found.policy[0] == pytest.approx(odds / odds.sum(), abs=1e-6)


def test_the_pages_settings_exist_and_have_those_defaults():
    defaults = flatten(AlphaZeroRun().model_dump())
    assert set(re.findall(r"`(\w+\.\w+)`", PAGE)) <= defaults.keys()
    stated = dict(re.findall(r"\| `([\w.]+)` \| ([\d.]+)(?:,| in| \|)", PAGE))
    assert len(stated) > 10 and all(defaults[key] == float(own) for key, own in stated.items())
