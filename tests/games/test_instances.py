"""Random starts, files of instances with their optima, and the two tutorials' games."""

import itertools
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

import azero as api
from azero import Board, BrokenGameError, InputError
from azero.games.notation import Notation
from azero.games.positions import random_positions
from azero.games.records.reader import read_games
from azero.inference.onnx.tracing import perturbed_weights
from azero.net.networks import load_weights, new_network
from azero.net.settings import NetConfig
from tests.helpers import EXAMPLES, TINY, json_lines, results
from tests.toys import Salesman, Tiles

FLAT = Board(1, 1)
FOUR = "game=tests.toys.Salesman", "+game.cities=4"
SQUARE = "0 0 1 0 1 1 0 1"
KITE = "0 0 0.3 0 -0.4 0 1.2 0.5"
"""Its nearest neighbours are c1, c2 and c3, and its best tour is c1, c3 and c2."""


def test_the_tutorials_games_keep_the_contract():
    api.check_game(Salesman(FLAT, 6), games=3)
    api.check_game(Tiles(Board(3, 3)), games=1)


def test_the_exact_solver_agrees_with_trying_every_tour():
    solve = runpy.run_path(EXAMPLES / "solve_tours.py")["shortest_tour"]
    game = Salesman(FLAT, 8)
    tours = np.array(list(itertools.permutations(range(1, 8))))
    for seed in range(5):
        instance = game.random_instance(np.random.default_rng(seed))
        states = np.tile(game.start_of(instance), (len(tours), 1))
        for cities in tours.T:
            states = game.step_batch(states, cities)
        assert not game.survey(states).open.any()
        best = game.returns_batch(states).max()
        assert solve(instance.reshape(8, 2).astype(float)) == pytest.approx(-best, abs=1e-5)


def slid_left(row):
    tiles, merged, points = [tile for tile in row if tile], [], 0
    while tiles:
        pair = len(tiles) > 1 and tiles[0] == tiles[1]
        merged.append(tiles[0] * (1 + pair))
        points += merged[-1] * pair
        tiles = tiles[1 + pair :]
    return (merged + [0] * 3)[:3], points


def test_what_a_person_sees_of_the_tiles_is_2048():
    game, rng = Tiles(Board(3, 3)), np.random.default_rng(0)
    notation = Notation(game)
    for _ in range(5):
        state, grid, points = game.start(), np.zeros((3, 3), int), 0
        while moves := notation.legal_moves(state):
            slides = {}
            for turns, name in enumerate(["left", "up", "right", "down"]):
                rows, gains = zip(*map(slid_left, np.rot90(grid, turns)), strict=True)
                if (np.rot90(rows, -turns) != grid).any():
                    slides[name] = np.rot90(rows, -turns).copy(), sum(gains)
            name = rng.choice(list(moves))
            if "@" in name:
                assert notation.odds(state)[name] * (grid == 0).sum() == pytest.approx(
                    {"2": 0.9, "4": 0.1}[name[0]]
                )
                grid[3 - int(name[3]), "abc".index(name[2])] += int(name[0])
            else:
                assert moves.keys() == slides.keys()
                grid, points = slides[name][0], points + slides[name][1]
            state = game.step(state, moves[name])
            assert [int(text or 0) for text in game.piece_symbols(state).flat] == [*grid.flat]
        assert game.returns(state) == [points] and grid.all()


class Unseeded(Salesman):
    def random_instance(self, rng):
        return np.random.default_rng().random(2 * self.cities, np.float32)


class Shifted(Salesman):
    def start_of(self, instance):
        return super().start_of(instance).astype(int)


@pytest.mark.parametrize(
    ("kind", "message"), [(Unseeded, "randomness from rng"), (Shifted, "begins with its instance")]
)
def test_the_check_names_a_faulty_start(kind, message):
    with pytest.raises(BrokenGameError, match=message):
        api.check_game(kind(FLAT, 4))


def test_the_item_network_follows_its_items_and_ignores_absent_ones():
    game = Salesman(FLAT, 7)
    network = new_network(NetConfig(), game, 0)
    load_weights(network, perturbed_weights(network))
    states = random_positions(game, np.arange(4), np.random.default_rng(0)).states
    planes = torch.from_numpy(game.encode_batch(states, True))
    order = [3, 0, 6, 1, 5, 2, 4]
    plain, shuffled = network(planes), network(planes[:, :, order])
    assert torch.allclose(plain["logits"][:, order], shuffled["logits"], atol=1e-5)
    assert torch.allclose(plain["value"], shuffled["value"], atol=1e-5)
    assert plain["logits"].std() > 0.05
    present = (planes[3, 0] != 0).any(dim=1)
    heard = []
    network.norm.register_forward_hook(lambda module, given, output: heard.append(output))
    network(planes[3:])
    network(planes[3:, :, present])
    assert present.sum() == 5 and torch.allclose(heard[0][:, present], heard[1], atol=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        f"instance,optimum\n{SQUARE},-4\n[{KITE}],-3.5\n",
        f"# two\nName\tInstance\tCost (m)\na\t{SQUARE}\t4\nb\t{KITE}\t3.5\n",
        ",x0,y0,x1,y1,x2,y2,x3,y3,length\n0,0,0,1,0,1,1,0,1,4\n1,0,0,.3,0,-.4,0,1.2,.5,3.5\n",
        "# a,b,c,d,e,f,g,h,optimum\n0,0,1,0,1,1,0,1,-4e+00\n0,0,3e-01,0,-.4,0,1.2,.5,-3.5\n",
        "a;b;c;d;e;f;g;h;optimum\r\n0;0;1;0;1;1;0;1;-4\r\n0;0;0,3;0;-0,4;0;1,2;0,5;-3,5\r\n",
        '{"instance": [0, 0, 1, 0, 1, 1, 0, 1], "optimum": -4}\n'
        '{"instance": [0, 0, 0.3, 0, -0.4, 0, 1.2, 0.5], "optimum": -3.5}\n',
    ],
)
def test_instances_read_alike_however_they_were_saved(tmp_path, text):
    (tmp_path / "f").write_text(text)
    game = Salesman(FLAT, 4)
    records = read_games(tmp_path / "f", game)
    assert [record.told.optimum for record in records] == [-4, -3.5]
    assert records[1].state[:8] == pytest.approx(list(map(float, KITE.split())))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SQUARE} 4\n", "line 1: it has 9 numbers"),
        ("0 0 1 0 1 1 0 x\n", "'x' is no number"),
        (f"instance,optimum\n{SQUARE},nan\n", "line 2: 'nan' is no number"),
        (f"instance,optimum,cost\n{SQUARE},1,2\n", "both optimum and cost"),
        ("a,b,c,d,e,f,g,h\n0,0,,0,1,1,0,1\n", "line 2: its c is empty"),
        (f"[{SQUARE}] c1 c1\n", "move 2, 'c1'"),
    ],
)
def test_a_faulty_instance_is_named(tmp_path, text, message):
    (tmp_path / "f").write_text(text)
    with pytest.raises(InputError, match=message):
        api.read_positions(tmp_path / "f", game=Salesman(FLAT, 4))


def test_the_arena_and_analyze_report_the_gap(azero):
    best = 0.3 + np.hypot(0.9, 0.5) + np.hypot(1.6, 0.5) + 0.4
    gap = (0.3 + 0.7 + np.hypot(1.6, 0.5) + 1.3) / best - 1
    Path("f.csv").write_text(f"instance,cost\n{SQUARE},4\n{KITE},{best}\n")
    said = azero("arena", *FOUR, "players=[rules,mcts:50]", "instances=f.csv", "workers=1", "out=o")
    match = results("o")["matches"][0]
    assert match["games"] == 4 and f"{gap / 2:.2%}" in said.out
    assert [side["mean"] for side in match["gaps"]] == pytest.approx([gap / 2, 0], abs=1e-6)
    assert [side["optimal"] for side in match["gaps"]] == [1, 2]
    saved = api.read_positions("o", game=Salesman(FLAT, 4))
    assert [end.returns for end in saved] == [
        game["returns"] for game in json_lines("o/games.jsonl")
    ]

    said = azero("analyze", *FOUR, "player=rules", "instances=f.csv")
    kite = json.loads(said.out.splitlines()[1])
    assert (kite["solution"], kite["gap"]) == ("c1 c2 c3", pytest.approx(gap))
    assert "1 of 2" in said.err and "Warning" not in said.err
    Path("f.csv").write_text(f"instance,optimum\n{SQUARE},4\n")
    assert "other sign" in azero("analyze", *FOUR, "player=rules", "instances=f.csv").err


def test_analyze_also_plays_out_where_the_dice_come_first(azero):
    Path("f.csv").write_text("position,optimum\nbet,3\ntake,2\n")
    said = azero("analyze", "game=tests.toys.Wager", "player=rules", "instances=f.csv")
    rolled, finished = map(json.loads, said.out.splitlines())
    assert (rolled["solution"], rolled["return"]) in (("won", 4), ("lost", 0))
    assert (finished["solution"], finished["gap"]) == ("-", 0)


def test_a_run_draws_each_start_and_learns_to_beat_the_nearest_neighbour(azero, open_page):
    sizes = "selfplay.games=32", "selfplay.moves=5", "net.channels=16", "budget.iterations=24"
    seven = "game=tests.toys.Salesman", "+game.cities=7"
    azero("train", *seven, *TINY, *sizes, "gate=off", "probe.every=0", "run_dir=run")
    match = api.play_match("run:16", "rules", game=Salesman(FLAT, 7), games=200)
    assert match.distinct_games > 100 and match.returns[0].mean > match.returns[1].mean + 0.05
    played = api.load_run("run", game="tests.toys.Salesman").games
    assert len({game.instance for game in played}) == len(played)
    page = open_page("run/report.html")
    page.wait_for_function("() => document.getElementById('drawing').naturalWidth > 0")
