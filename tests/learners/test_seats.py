"""Games with an identity, and other players in the seats of self-play."""

import numpy as np
import pytest
import torch

import azero
from azero import Board
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.net.heads.head import Batch
from tests.helpers import game_of
from tests.learners.test_selfplay import play
from tests.toys import Wager

GAME = game_of("4x4k3")
SMALL = {"search": {"simulations": 4, "forced_moves": False}}


class First(azero.Agent):
    def act(self, game, states, rng, history=None):
        return game.survey(states).moves.argmax(axis=1)


class Last(azero.Agent):
    def act(self, game, states, rng, history=None):
        return game.actions - 1 - game.survey(states).moves[:, ::-1].argmax(axis=1)


class Mixed(azero.SelfPlay):
    def opponents(self, roster):
        return {1: First(), 7: Last()}

    def seats(self, game, count, rng):
        seats = rng.choice([0, 1, 7], (count, game.seats))
        seats[np.arange(count), rng.integers(game.seats, size=count)] = 0
        return seats

    def record(self, turn, found):
        return {
            "id": turn.ids,
            "own": turn.seats[np.arange(len(turn.ids)), turn.game.survey(turn.states).player],
        }


def played(kind, game=GAME, rounds=6, **search):
    selfplay = {"_target_": f"{__name__}.{kind.__name__}", "games": 6, "moves": 3, "jobs": 2}
    return play(game, rounds, selfplay=selfplay, search=SMALL["search"] | search)


@pytest.mark.parametrize("game", [GAME, Wager(Board(3, 3), seats=3)], ids=["duel", "dice"])
def test_each_game_keeps_its_identity_and_its_players_across_iterations(game):
    _, games, _ = played(Mixed, game)
    assert len({one.id for one in games}) == len(games) > 10
    assert {1, 7} <= {int(seat) for one in games for seat in one.seats}
    for one in games:
        assert (np.diff(one["ply"]) == 1).all()
        assert (one["id"] == one.id * one.searched).all()
        for number, agent in {1: First(), 7: Last()}.items():
            rows = (one.seats[one["mover"]] == number) & ~one.searched
            assert np.array_equal(one["action"][rows], agent.act(game, one["states"][rows], None))


def test_an_opponents_positions_teach_the_value_but_not_the_policy():
    jobs, games, _ = played(Mixed)
    samples = make_samples(Targets(jobs.config), [], games, jobs.has_opponents)["4x4k3"]
    assert np.array_equal(samples["policy_mask"], np.concatenate([one.searched for one in games]))
    lost = [one for one in games if not one.searched[-1] and one.returns.any()]
    assert lost and all(Targets(jobs.config)(one)["value"][-1] == 1 for one in lost)


def test_the_masks_keep_each_gradient_from_their_samples():
    outputs = {
        "logits": torch.zeros(2, 3, requires_grad=True),
        "value": torch.zeros(2, requires_grad=True),
    }
    masks = {"policy_mask": torch.tensor([1.0, 0]), "value_mask": torch.tensor([0.0, 1])}
    legal = torch.ones(2, 3, dtype=bool)
    batch = Batch(GAME, None, None, legal, torch.eye(2, 3), torch.ones(2), targets=masks)
    sum(azero.PolicyValueLoss()(outputs, batch).values()).backward()
    assert outputs["logits"].grad.any(dim=1).tolist() == [True, False]
    assert (outputs["value"].grad != 0).tolist() == [False, True]


class Foreseeing(Mixed):
    foresees_opponents = True

    def record(self, turn, found):
        right = np.ones(len(turn.ids), bool)
        for row, root in enumerate(found.roots):
            opponent = {1: First(), 7: Last()}.get(turn.seats[row].max())
            for action in root.moves.action[root.moves.visits > 0]:
                state = turn.game.step_batch(root.state[None], np.array([action]))
                if opponent and turn.game.survey(state).open[0]:
                    state = turn.game.step_batch(state, opponent.act(turn.game, state, None))
                right[row] &= np.array_equal(root.child(action).state, state[0])
        return {"right": right}


@pytest.mark.parametrize("keep_tree", [False, True])
def test_a_search_that_foresees_an_opponent_holds_its_real_replies(keep_tree):
    _, games, _ = played(Foreseeing, keep_tree=keep_tree)
    assert any(one.seats.any() for one in games)
    assert all(one["right"][one.searched].all() for one in games)


class Visits(azero.SelfPlay):
    def record(self, turn, found):
        return {"visits": np.array([root.visits for root in found.roots])}


def test_self_play_keeps_its_trees_only_if_asked():
    def most(**search):
        return max(one["visits"].max() for one in played(Visits, simulations=16, **search)[1])

    assert most() == 17 < most(keep_tree=True)


class Forgetful(Mixed):
    def opponents(self, roster):
        return super().opponents(roster) if roster.iteration == 1 else {}


class Idle(Mixed):
    def seats(self, game, count, rng):
        return np.ones((count, 2), int)


class Seatless(azero.SelfPlay):
    opponents = Mixed.opponents


class Stranger(Mixed):
    def opponents(self, roster):
        return {1: "rules"}


class Program(Mixed):
    def opponents(self, roster):
        return {1: "gtp:gnugo", 7: "rules"}


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (Forgetful, "still give opponent"),
        (Seatless, "a method `seats`"),
        (Idle, "give the learner"),
        (Stranger, "a number that `opponents` has given"),
        (Program, "would run code"),
    ],
)
def test_a_mistake_is_named(kind, words):
    with pytest.raises(azero.InputError, match=words):
        played(kind)
