import shutil
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import azero as api
from tests.helpers import EXAMPLES, ROOT, TINY, game_of, json_lines, state_of


def test_a_run_gives_its_settings_metrics_summary_and_checkpoints(trained):
    run, rows = api.load_run(trained), json_lines(trained / "metrics.jsonl")
    assert run.finished and run.settings["search.simulations"] == 4
    assert run.summary["iteration"] == 4 and run.metrics["iteration"].tolist() == [1, 2, 3, 4]
    assert {len(column) for column in run.metrics.values()} == {4}
    assert run.metrics["gate/reason"].tolist() == [row.get("gate/reason") for row in rows]
    assert np.isnan(run.metrics["probe/score"]).tolist() == [False, False, True, False]
    assert run.curve("probe/score")[0].tolist() == [1, 2, 4]
    (line,) = Figure().subplots().plot("iteration", "loss/policy", data=run.metrics)
    assert line.get_ydata().tolist() == [row["loss/policy"] for row in rows]
    assert list(run.checkpoints) == [1, 2, 3, 4]
    assert api.load_player(run.checkpoints[2], board="3x3").move("a1 a2 b1 b2") == "c1"
    with pytest.raises(api.InputError, match="Did you mean probe/score"):
        run.curve("probe/scor")


def test_its_games_are_those_that_it_counted_and_replay_to_their_results(trained):
    run = api.load_run(trained)
    counted = np.bincount([game.iteration for game in run.games])[1:]
    assert counted.tolist() == run.metrics["selfplay/games"].tolist()
    for played in run.games:
        game, before = game_of(played.board), played.moves[: played.opening_plies]
        assert played.from_start and (state_of(game, " ".join(before)) == played.states[0]).all()
        assert (game.result(state_of(game, " ".join(played.moves))[0]) or 0) == played.result
        assert sum(played.policies[0].values()) == pytest.approx(1, abs=0.01)
        assert not set(before) & set(played.policies[0])
    assert {game.result for game in run.games} == {-1, 0, 1}


def test_a_run_of_release_1_opens_and_says_that_it_has_no_whole_games():
    run = api.load_run(ROOT / "tests/fixtures/release1/runs/two_boards")
    assert run.finished and list(run.checkpoints) == [3]
    with pytest.warns(UserWarning, match=r"3 replay files .* no whole games"):
        assert run.games == []


def test_code_that_a_folder_names_is_imported_only_on_request(azero):
    shutil.copy(EXAMPLES / "hex.py", "notebook_hex.py")
    own = ["game=notebook_hex.Hex", "boards=[3x3]", "gate=off", "probe.every=0"]
    azero("train", *TINY, *own, "budget.iterations=1", "run_dir=r")
    del sys.modules["notebook_hex"]
    with pytest.raises(api.InputError, match=r"game='notebook_hex\.Hex'"):
        _ = api.load_run("r").games
    assert "notebook_hex" not in sys.modules
    assert api.load_run("r", game="notebook_hex.Hex").games


def test_a_folder_of_runs_is_refused_with_one_of_them(trained):
    with pytest.raises(api.InputError, match=r"such as .*run$"):
        api.load_run(trained.parent)
