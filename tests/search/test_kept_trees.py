"""Trees that outlive a move."""

import threading
import time

import numpy as np
import pytest

import azero
from azero.games.positions import random_positions
from azero.search.game_model import GameModel
from azero.search.kept import KeptTrees
from azero.search.search import Search
from azero.search.settings import SearchConfig
from tests.helpers import game_of
from tests.search.test_hooks import Weighing, nodes_below
from tests.search.test_own_rules import opinions

GAME = game_of("4x4k3")


def searcher(rule=None, **settings):
    config = SearchConfig(**{"name": "puct", "simulations": 150, "keep_tree": True} | settings)
    return Search(GameModel(GAME, opinions, config), config, rule and rule(config))


def outline(root):
    return [
        (n.state.tolist(), n.visits, n.values.tolist(), n.statistics) for n in nodes_below(root)
    ]


@pytest.mark.parametrize("rule", [None, Weighing])
@pytest.mark.parametrize("aids", [True, False])
def test_puct_builds_the_same_tree_from_a_kept_one_with_fewer_simulations(rule, aids):
    settings = {"count_kept": True, "solver": aids, "forced_moves": aids}
    keeping, fresh = searcher(rule, **settings), searcher(rule, **settings)
    kept = KeptTrees(2, every_seat=True)
    states = random_positions(GAME, np.arange(6) % 3, np.random.default_rng(0)).states
    while len(states := states[GAME.survey(states).open]):
        result = keeping.run(states, kept=kept.recall(states))
        afresh = fresh.run(states)
        for mine, theirs in zip(result.roots, afresh.roots, strict=True):
            if len(mine.moves) > 1:
                assert outline(mine) == outline(theirs)
        kept.remember(result, result.actions)
        states = GAME.step_batch(states, result.actions)
    assert keeping.counts["simulations"] < 0.95 * fresh.counts["simulations"]


def test_gumbel_halves_its_new_simulations_as_it_would_without_kept_ones():
    search = searcher(name="gumbel", simulations=32, candidates=4, solver=False, forced_moves=False)
    first = search.run(GAME.start_batch(1), 200)
    node = first.roots[0].child(first.actions[0])
    root = search.run(node.state[None], kept=[node]).roots[0]
    assert root.visits == node.visits + 32
    assert sorted(root.moves.visits - node.moves.visits)[-5:] == [0, 4, 4, 12, 12]


def test_a_player_takes_over_only_what_it_searched_for_the_same_seat():
    result = searcher(solver=False, forced_moves=False).run(GAME.start_batch(1), 400)
    kept = KeptTrees(1)
    kept.remember(result, result.actions)
    child = result.roots[0].child(result.actions[0])
    grandchild = child.child(child.moves.action[child.moves.visits.argmax()])
    theirs, mine = kept.recall(np.stack([child.state, grandchild.state]))
    assert theirs is None and mine.visits == grandchild.visits > 1


def test_a_match_is_the_same_with_kept_trees_unless_their_simulations_come_on_top():
    def games(**search):
        player = azero.load_player("gomoku8:24", search={"leaves": 1} | search)
        result = azero.play_match(player, "gomoku8:0", games=4, workers=1)
        return result.moves, result.score

    assert games() == games(keep_tree=False) != games(count_kept=False)


def test_pondering_grows_the_tree_that_the_next_move_starts_from():
    player = azero.load_player("gomoku8", search={"quantise": False, "forced_moves": False})
    agent, game = player._agent, player.game
    state = game.start_batch(1)

    class Rounds(threading.Event):
        left = 40

        def is_set(self):
            self.left -= 1
            return self.left < 0

    agent.warm_up(game, timed=True)
    while agent._ahead[0] is None or agent._ahead[0].visits < 2:
        action = agent.act_by(time.monotonic() + 0.05, game, state, None)
    replies = game.step_batch(
        np.repeat(after := game.step_batch(state, action), 63, axis=0),
        np.flatnonzero(game.legal(after[0])),
    )

    def known():
        return sum(
            node.visits for node in agent._load(game, timed=True).kept.recall(replies) if node
        )

    before = known()
    agent.ponder(game, Rounds())
    assert known() >= before + 40
