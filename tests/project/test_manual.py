"""The manual's commands, as a user runs them: installed, in a new folder, on the default workers.

Only their budgets are made small. Each must print or write what its kind of command promises.
A start costs seconds, so most run in this process. The README's commands all start, and so does the
first on each of the STARTED pages. Under `pytest --start-every-command`, all of them do.
"""

import io
import json
import math
import re
import shlex
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import onnx
import pytest
import yaml

from azero.base.settings import flatten
from azero.net.checkpoint import Checkpoint
from tests.helpers import AZERO, EXAMPLES, TINY, json_lines, results
from tests.project.manual import PAGES, blocks

SMALL = {
    "train": [
        *(
            key
            for key in TINY
            if not key.startswith(("workers", "selfplay.jobs", "trainer.threads"))
        ),
        *("budget.iterations=1", "gate=off", "probe.every=2", "ppo.steps=1000"),
        *("ppo.evaluation_games=2", "q_learning.games=5", "reinforce.games=5"),
    ],
    "bench": ["seconds=0.01", "selfplay.games=4", "selfplay.moves=1"],
    "arena": ["games=2", "verdict=false"],
    "report": ["games=16"],
    "play": ["port=0"],
}
ANSWERS = {
    "player=tictactoe position=b2 a2": r"value +\+(0\.9|1\.0)\d for X",
    "positions=positions.csv": r"all +3 +0 +0\.00%",
    "against=minimax": "It is a draw",
    "game=openspiel:chess": "rnbqkbnr/pppppppp",
    "--cfg job": r"name: puct(?s:.*)simulations: 64",
}
"""What a command that holds these words must print."""
TYPED = "hint\nquit\n"
STARTED = ("own-game.md", "own-network.md", "plugins.md")
"""With these, a user's game, network and plug-ins each go to real workers."""


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    lines = [re.sub(r"seed=0(,\d)+", "seed=0", line) for line in lines]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("azero ")]


def typed_keys(words):
    return dict(word.lstrip("+").split("=", 1) for word in words if "=" in word)


def check_train(words, out):
    if "--cfg" in words:
        return
    folders = re.findall(r"(?m)(?:^Training: .*, in |^The run in )(\S+)", out)
    swept = [text for text in typed_keys(words).values() if "-m" in words and "[" not in text]
    assert len(folders) == math.prod(text.count(",") + 1 for text in swept)
    for folder in map(Path, folders):
        (row,) = json_lines(folder / "metrics.jsonl")
        assert all(math.isfinite(own) for own in row.values() if not isinstance(own, str))
        assert 0 <= row["probe/score"] <= 1
        assert Checkpoint.load(folder).about.iteration == 1
        assert "<table" in (folder / "report.html").read_text("utf-8")
        stored = flatten(yaml.safe_load((folder / "config.yaml").read_text("utf-8")))
        for key, text in typed_keys(words).items():
            resized = key.startswith(("budget", "boards", "probe", "summary")) or key in typed_keys(
                SMALL["train"]
            )
            if key == "net.extra_heads":
                assert [head["_target_"] for head in stored[key]] == yaml.safe_load(text)
            elif key in stored and "-m" not in words and not resized:
                assert stored[key] == yaml.safe_load(text), key


def check_arena(words, out):
    folder = Path(re.search(r"all games are in (.*)", out)[1])
    matches, games = results(folder)["matches"], json_lines(folder / "games.jsonl")
    assert len(games) == 2 * len(matches) > 0
    for index, match in enumerate(matches):
        first, second = (game["result"] for game in games if game["match"] == index)
        assert match["seats"] != 2 or match["score"] == 0.5 + (first - second) / 4
    assert "Elo" in out


def check_analyze(words, out):
    if file := typed_keys(words).get("out"):
        answers = [answer for answer in json_lines(file) if answer["move"]]
        assert answers and all(own["move"] in own["policy"] for own in answers)
        assert all(sum(own["policy"].values()) == pytest.approx(1, abs=1e-4) for own in answers)
    else:
        assert re.search(r"(?m)^move +(\S+)\n(?s:.*)^best line +\1", out)


def check_play(words, out):
    assert re.search(r"(?m)^Moves: ", out)
    assert "against=minimax" in words or re.search(r"Hint: \S+ would play \S", out)


def check_report(words, out):
    named = [Path(word) for word in out.split() if word.endswith((".html", ".pdf"))]
    assert named and all(path.stat().st_size > 5000 for path in named)


def check_export(words, out):
    assert {"logits", "value"} <= {
        own.name for own in onnx.load(typed_keys(words)["out"]).graph.output
    }


def check_bench(words, out):
    rates = json.loads(Path(typed_keys(words)["out"]).read_text())
    assert rates["simulations_per_second"] > rates["moves_per_second"] > 0


def open_page(command):
    with subprocess.Popen([*AZERO, *command], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b'id="board"' in direct.open(url).read()
            offer = json.load(direct.open(f"{url}api/offer"))
            assert offer["start"]["seats"] and bool(offer["matches"]) == ("review=" in str(command))
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


CHECKS = {
    "train": check_train,
    "arena": check_arena,
    "analyze": check_analyze,
    "play": check_play,
    "report": check_report,
    "export": check_export,
    "bench": check_bench,
}


def made_small(words):
    """Return the command with a small budget. What it sweeps or shows stays as it was typed."""
    kept = typed_keys(words) if "-m" in words or "--cfg" in words else {}
    kept = [key for key in kept if not key.startswith(("budget", "probe"))]
    if "runs/ratings" in words:  # a report on an arena plays nothing
        kept.append("games")
    smaller = [word for word in SMALL.get(words[0], []) if word.split("=")[0] not in kept]
    return [*words, *smaller]


def start(words):
    done = subprocess.run([*AZERO, *words], input=TYPED, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, f"{words}\n{done.stderr}"
    return done.stdout


def check(words, out):
    CHECKS[words[0]](words, out)
    for part, answer in ANSWERS.items():
        if part in " ".join(words):
            assert re.search(answer, out), out


def save_the_files_named_on(page):
    text = page.read_text("utf-8")
    for path in EXAMPLES.iterdir():
        if path.is_file() and re.search(rf"\b{path.stem}\.([A-Z]|{path.suffix[1:]})", text):
            shutil.copy(path, ".")
    if page.name == "salesman.md":
        solved = subprocess.check_output([sys.executable, EXAMPLES / "solve_tours.py", "2", "1"])
        Path("tours.csv").write_bytes(solved)
    if page.name == "plugins.md":
        Path("mine.py").write_text(blocks(page, "python")[0])
        shutil.copytree(EXAMPLES / "ideas", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) or blocks(page, "python")],
    ids=lambda page: page.name,
)
def test_a_pages_commands_and_examples_do_what_they_say(page, azero, monkeypatch, pytestconfig):
    monkeypatch.setattr(sys, "path", [*sys.path, str(Path.cwd())])
    save_the_files_named_on(page)
    start_all = pytestconfig.getoption("--start-every-command") or page.name == "README.md"
    for index, words in enumerate(commands(page)):
        if "ui=web" in words:
            open_page(made_small(words))
        elif start_all or (page.name in STARTED and index == 0):
            check(words, start(made_small(words)))
        else:
            monkeypatch.setattr(sys, "stdin", io.StringIO(TYPED))
            plays = words[0] in ("train", "arena", "report") and "runs/ratings" not in words
            one_worker = ["workers=1"] if plays else []
            check(words, azero(*made_small(words), *one_worker).out)
    for example in blocks(page, "python"):
        if not (
            page.parent.name == "tutorials" and "class " in example
        ):  # those are the saved files
            exec(example, {})
