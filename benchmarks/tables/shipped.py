"""The shipped networks, against outside programs and solved positions. Nothing trains here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import azero
from benchmarks import judges
from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import score, table, tally
from benchmarks.tables.matches import GO_OPENINGS, write_go_openings
from benchmarks.workbench import Workbench

KATAGO_SETTINGS = """
koRule = POSITIONAL
scoringRule = AREA
taxRule = NONE
multiStoneSuicideLegal = false
friendlyPassOk = false
allowResignation = false
resignThreshold = -0.99
ponderingEnabled = false
numSearchThreads = 1
logAllGTPCommunication = false
logSearchInfo = false
"""
RAPFI_MATCH = "'boards=[15x15k5]' openings=balanced engine.grace_seconds=60 games=40"
HEX_SIDES = (6, 7, 8)
HEX_PLAYER = "hex7:3200"
CONNECT4_PLAYER = "connect4:600"


@dataclass(frozen=True)
class Match:
    """One row of the table of matches."""

    name: str
    player: str
    opponent: str
    settings: str
    label: str
    needs: Sequence[judges.Judge] = ()

    def play(self, bench: Workbench) -> dict[str, Any]:
        write_go_openings(bench)
        for visits in (1, 16):
            settings = f"{KATAGO_SETTINGS}maxVisits = {visits}\n"
            (bench.folder / f"katago-{visits}.cfg").write_text(settings)
        return bench.match(self.player, self.opponent, self.settings)


def against_katago(name: str, simulations: int, visits: int) -> Match:
    return Match(
        name,
        f"go9:{simulations}",
        f"gtp:katago gtp -model {judges.KATAGO_NETWORK.name} -config katago-{visits}.cfg",
        f"{GO_OPENINGS} games=100",
        f"KataGo, {visits} {'visit' if visits == 1 else 'visits'}",
        [judges.KATAGO, judges.KATAGO_NETWORK],
    )


def against_wider_search(name: str, player: str, settings: str) -> Match:
    wider = f"{player}:c_puct=1.5:fpu_reduction=0.2"
    return Match(name, player, wider, settings, "itself, exploring more")


MATCHES = [
    against_katago("katago_1", simulations=64, visits=1),
    against_katago("katago_16", simulations=64, visits=16),
    against_katago("katago_equal", simulations=16, visits=16),
    against_wider_search("go9_wider", "go9:64", f"{GO_OPENINGS} games=200"),
    Match(
        "rapfi_nodes",
        "gomoku15:400",
        "engine:pbrain-rapfi",
        f"{RAPFI_MATCH} engine.nodes=10000 engine.turn_ms=10000 search.leaves=8",
        "Rapfi, 10,000 nodes",
        [judges.RAPFI],
    ),
    Match(
        "rapfi_time",
        "engine:azero engine player=gomoku15",
        "engine:pbrain-rapfi",
        f"{RAPFI_MATCH} engine.turn_ms=200",
        "Rapfi, 200 ms a move for both",
        [judges.RAPFI],
    ),
    Match("gomoku8", "gomoku8:64", "untrained:64", "games=200", "`untrained:64`"),
    Match(
        "grhino",
        "othello8:400",
        "gtp:gtp-rhino -l 3 -b 0",
        f"openings={judges.XOT.name} search.leaves=8 games=60",
        "GRhino, level 3",
        [judges.GRHINO, judges.XOT],
    ),
    Match("othello8_alone", "othello8:0", "rules", "opening_plies=6 games=200", "`rules`"),
    Match("othello8_searching", "othello8:16", "rules", "opening_plies=6 games=200", "`rules`"),
    against_wider_search("othello8_wider", "othello8:400", "opening_plies=6 games=120"),
    Match("othello6", "othello6:64", "untrained:64", "opening_plies=6 games=200", "`untrained:64`"),
]


def hex_openings(side: int, bench: Workbench) -> int:
    """Count the first moves whose proven winner the player names, by the sign of its value."""
    board = f"{side}x{side}"
    lines = (bench.folder / judges.SOLVED_HEX.name).read_text().splitlines()
    solved = dict(line.split() for line in lines)[board]
    right = 0
    with azero.load_player(HEX_PLAYER, board=board, search={"leaves": 8}) as player:
        for number, row in enumerate(solved.split("/"), 1):
            for letter, mark in zip("abcdefgh", row, strict=False):
                for_second = player.evaluate(f"{letter}{number}").value or 0.0
                right += for_second < 0 if mark == "W" else for_second > 0
    return right


def connect4_mistakes(bench: Workbench) -> float:
    return bench.mistake_rate(CONNECT4_PLAYER, judges.PONS)


def texts(figures: Figures) -> dict[str, str]:
    rows = []
    for match in MATCHES:
        result = figures[match.name]
        player = match.player.removeprefix("engine:azero engine player=")
        rows.append([f"`{player}`", match.label, tally(result), score(result)])
    shown = {f"hex{side}": f"{figures[f'hex{side}']} of {side * side}" for side in HEX_SIDES}
    shown["connect4"] = f"{figures['connect4']:.1%}"
    shown["table"] = table(["network", "opponent", "won/drawn/lost", "score"], rows)
    return shown


SHIPPED = Benchmark(
    "shipped",
    "the shipped networks, against outside programs and solved positions",
    [
        *(Row(match.name, match.play, match.needs) for match in MATCHES),
        *(
            Row(f"hex{side}", partial(hex_openings, side), [judges.SOLVED_HEX])
            for side in HEX_SIDES
        ),
        Row("connect4", connect4_mistakes, [judges.PONS]),
    ],
    texts,
)
