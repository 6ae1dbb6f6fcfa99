"""Moves as lists."""

import numpy as np
import pytest

from azero import Board, BrokenGameError, Listing, check_game
from azero.base.arrays import stream
from azero.base.jit import kernel
from azero.games.go import bits
from azero.games.listing import are_listed, list_bits, list_moves
from azero.search.game_model import GameModel
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.toys import Hexapawn


class Listed(Hexapawn):
    def listing(self, states):
        actions = np.full((len(states), 6), -1, np.int32)
        for row, state in enumerate(states):
            legal = np.flatnonzero(self.legal(state)) if self.result(state) is None else []
            actions[row, : len(legal)] = legal
        players = np.int8([self.to_move(state) for state in states])
        return Listing(players, actions, np.float32([self.result(state) for state in states]))


@pytest.mark.parametrize("density", [0, 0.02, 0.9])
def test_masks_and_packed_masks_give_the_same_lists(density):
    mask = stream(0).random((30, 203)) < density
    listed = list_moves(mask)
    assert [row[row >= 0].tolist() for row in listed] == [np.flatnonzero(m).tolist() for m in mask]
    assert np.array_equal(list_bits(np.packbits(mask, axis=1)), listed)
    assert are_listed(listed[:, ::2].copy(), listed, 203)
    assert are_listed(listed, listed[::-1].copy(), 203) == (not density)


def test_search_asks_a_game_that_lists_for_no_mask_and_finds_the_same(monkeypatch):
    def evaluate(states):
        values = np.sin(states @ np.arange(states.shape[1])).astype(np.float32)
        return np.cos(values[:, None] * np.arange(plain.actions)), values

    plain, listed, config = Hexapawn(Board(3, 3)), Listed(Board(3, 3)), SearchConfig(simulations=20)
    check_game(listed, games=5)
    monkeypatch.setattr(listed, "survey", None)
    starts = plain.step_batch(plain.start_batch(3), np.flatnonzero(plain.legal(plain.start())))
    due, found = (
        Search(GameModel(g, evaluate, config), config).run(starts) for g in (plain, listed)
    )
    assert np.array_equal(found.dense_policy(plain.actions), due.dense_policy(plain.actions))
    assert [root.visits for root in found.roots] == [root.visits for root in due.roots]


@pytest.mark.parametrize("change", [lambda a: a[:, :1], lambda a: a[:, ::-1], np.int64])
def test_a_wrong_listing_is_caught(change):
    class Wrong(Listed):
        def listing(self, states):
            listing = super().listing(states)
            return listing._replace(actions=change(listing.actions))

    with pytest.raises(BrokenGameError, match=r"listing\(\)"):
        check_game(Wrong(Board(3, 3)), games=2)


def test_wide_integers_in_a_kernel_are_pythons():
    def mix(one, other, table):
        a, b = bits.from_words(one), bits.from_words(other)
        bits.store((a >> 19) ^ (b & ~a) | bits.pushed(b >> 7, a == b) << 5, table, 1)
        high = bits.load(a, table, 1)
        return bits.count(high), bits.position(high ^ bits.lowest(high)), bool(a & ~a)

    compiled = kernel(mix)
    for one, other in stream(0).integers(-(2**63), 2**63, (20, 2, 3)).tolist():
        tables = np.zeros((2, 2, 3), np.int64)
        given = (0, *one[1:]), (0, *other[1:])
        assert compiled(*given, tables[0]) == mix(*given, tables[1])
        assert np.array_equal(*tables)
