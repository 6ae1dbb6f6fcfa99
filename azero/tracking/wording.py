"""Results as lines and tables of text."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from azero.arena.ratings import Rating
from azero.arena.results import MatchResult
from azero.arena.verdict import PlayerVerdict, SeatVerdict
from azero.tracking.console import table


def clock(seconds: float) -> str:
    """Spell a duration as M:SS, or H:MM:SS."""
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def iteration_line(row: Mapping[str, Any]) -> str:
    """Sum up one row of the metrics."""
    parts = [f"iteration {row['iteration']:>3}", f"{clock(row['time/seconds']):>5}"]
    terms = {k[5:]: v for k, v in row.items() if k.startswith("loss/") and k != "loss/total"}
    if terms:
        parts.append("loss: " + " ".join(f"{name} {value:.3f}" for name, value in terms.items()))
    if "exam/mistake_rate" in row:
        parts.append(f"mistakes {row['exam/mistake_rate']:.2%}")
    if "probe/score" in row:
        parts.append(f"probe {row['probe/score']:.2f}")
    reason = f" ({row['gate/reason']})" if "gate/reason" in row else ""
    return "  ".join([*parts, f"gate: {row['gate/verdict']}{reason}"])


def matches_table(results: Sequence[MatchResult], brief: bool = False) -> str:
    """Lay matches out, from the side of the first player. W/D/L is won, drawn, lost."""
    columns = {
        "board": [r.board for r in results],
        "player": [r.players[0] for r in results],
        "opponent": [r.players[1] for r in results],
        "W/D/L": [f"{r.wins}/{r.draws}/{r.losses}" for r in results],
        "score": [f"{r.score:.3f}" for r in results],
        "95% interval": ["{:.3f}-{:.3f}".format(*r.score_interval) for r in results],
        "as first": [r.as_first for r in results],
        "as second": [r.as_second for r in results],
    }
    if not brief:
        columns["moves"] = ["{mean:.2f} ({min}-{max})".format(**r.moves) for r in results]
        columns["distinct"] = [r.distinct_games for r in results]
        if any(r.below_value for r in results):
            below = [r.below_value for r in results]
            columns["below value"] = ["{}:{}".format(*pair) if pair else "" for pair in below]
        columns["seconds"] = [f"{r.seconds:.2f}" for r in results]
    return table(list(columns), list(zip(*columns.values(), strict=True)), left=3)


def ratings_table(ratings: Sequence[Rating]) -> str:
    """Lay ratings out."""
    rows = [(r.board, r.player, f"{r.elo:+z.0f}", f"{r.error:.0f}", r.games) for r in ratings]
    return table(["board", "player", "Elo", "std. error", "games"], rows, left=2)


def verdicts_table(verdicts: Sequence[PlayerVerdict]) -> str:
    """Lay exact verdicts out."""

    def seat(verdict: SeatVerdict) -> str:
        if verdict.beatable:
            return f"loses: {verdict.losing_line}"
        return "no loss found" if verdict.beatable is None else "unbeatable"

    rows = [
        (
            v.board,
            v.player,
            f"{v.mistake_rate:.2%} of {'all' if v.all_positions else 'sampled'} {v.positions:,}",
            seat(v.as_first),
            seat(v.as_second),
        )
        for v in verdicts
    ]
    return table(
        ["board", "player", "mistakes in positions", "as first", "as second"], rows, left=5
    )


def command(*words: str) -> str:
    """Spell an azero command so that it can be pasted into a shell."""
    return shlex.join(["azero", *words])


def _list_item(text: str) -> str:
    """Quote `text` where it could not stand in a list such as players=[...] as it is."""
    plain = not any(char in text for char in ",[]'\"")
    return text if plain else '"{}"'.format(text.replace('"', '\\"'))


def override(key: str, value: str | Sequence[str]) -> str:
    """Spell a text or a list of texts as an override."""
    return (
        f"{key}={value}"
        if isinstance(value, str)
        else f"{key}=[{','.join(map(_list_item, value))}]"
    )
