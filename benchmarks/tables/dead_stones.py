"""azero's verdict on dead stones, beside GNU Go's, in games that GNU Go plays against itself."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle
from typing import NamedTuple

import azero
from azero.agents.counting import agreed_count
from azero.base.machine import core_count
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.judges import GNU_GO
from benchmarks.markdown import table
from benchmarks.workbench import Workbench

GAMES = {9: 100, 13: 20}
"""By the side of the board."""
COMMAND = (
    "gnugo --mode gtp --level 1 --komi 7.5 --chinese-rules --positional-superko --never-resign"
)


class Finished(NamedTuple):
    """A game that ended in two passes, and what GNU Go says about its last board."""

    moves: list[str]
    dead: set[str]
    black_wins: bool


def play(bench: Workbench, side: int, seed: int) -> Finished:
    words = [*COMMAND.split(), "--boardsize", str(side), "--seed", str(seed)]
    pipe = subprocess.PIPE
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, env=bench.environment(), text=True) as go:

        def ask(command: str) -> list[str]:
            assert go.stdin and go.stdout
            print(command, file=go.stdin, flush=True)
            answer = ""
            while (line := go.stdout.readline()).strip():
                answer += line
            return answer.lower().split()[1:]

        moves: list[str] = []
        colours = cycle(["black", "white"])
        while moves[-2:] != ["pass", "pass"]:
            (move,) = ask(f"genmove {next(colours)}")
            moves.append(move)
        dead = set(ask("final_status_list dead"))
        return Finished(moves, dead, ask("final_score")[0].startswith("b"))


def disagreements(side: int, bench: Workbench) -> dict[str, int]:
    with ThreadPoolExecutor(core_count()) as threads:
        games = list(threads.map(partial(play, bench, side), range(1, 1 + GAMES[side])))
    counts = {"games": len(games), "with_dead": 0, "other_dead": 0, "other_winner": 0}
    for game in games:
        end = azero.Position(game.moves, game="go", board=f"{side}x{side}")
        count = agreed_count(end.game, end.state)
        counts["with_dead"] += bool(game.dead)
        counts["other_dead"] += set(map(end.game.move_name, count.dead)) != game.dead
        counts["other_winner"] += (count.score > 0) != game.black_wins
    return counts


def texts(figures: Figures) -> dict[str, str]:
    rows = [[board, *map(str, counts.values())] for board, counts in figures.items()]
    header = ["board", "games", "with dead stones", "other dead stones", "another winner"]
    return {"table": table(header, rows)}


DEAD_STONES = Benchmark(
    "dead_stones",
    "the verdict on dead stones, beside GNU Go's",
    [Row(f"{side}x{side}", partial(disagreements, side), [GNU_GO]) for side in GAMES],
    texts,
)
