"""Results as lines and tables of text. `labels` are short names, by the players' specs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from azero.arena.exact import PlayerVerdict, SeatVerdict
from azero.arena.gaps import doubt_about
from azero.arena.ratings import Rating
from azero.arena.results import MatchResult, MeanReturn
from azero.run.tracking.console import table

_MAX_NAMES = 6


def clock(seconds: float) -> str:
    """Spell a duration as M:SS, or H:MM:SS."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def iteration_line(row: Mapping[str, Any]) -> str:
    parts = [f"iteration {row['iteration']:>3}", f"{clock(row['time/seconds']):>5}"]
    terms = {k[5:]: v for k, v in row.items() if k.startswith("loss/") and k != "loss/total"}
    if terms:
        parts.append("loss: " + " ".join(f"{name} {value:.3f}" for name, value in terms.items()))
    if strength := strength_of(row):
        parts.append(strength)
    if "exam/mistake_rate" in row:
        parts.append(f"mistakes {row['exam/mistake_rate']:.2%} without search")
    if "probe/score" in row:
        search = f" ({row['probe/search']})" if "probe/search" in row else ""
        parts.append(f"probe {row['probe/score']:.2f}{search}")
    details = [row[key] for key in ("gate/search", "gate/reason") if key in row]
    reason = f" ({': '.join(details)})" if details else ""
    return "  ".join([*parts, f"gate: {row['gate/verdict']}{reason}"])


def strength_of(row: Mapping[str, Any]) -> str:
    """Word a row's point of the strength curve, with its band. Empty if it has none."""
    if "strength/elo" in row:
        elo, low, high = (row[f"strength/elo{end}"] for end in ("", "_low", "_high"))
        if low == high:
            return f"Elo about {elo:+z.0f}"
        return f"Elo {elo:+z.0f} ({low:+z.0f} to {high:+z.0f})"
    if "strength/return" in row:
        low, high = row.get("strength/return_low"), row.get("strength/return_high")
        return f"return {MeanReturn(row['strength/return'], low, high)}"
    return ""


def conditions(results: Sequence[MatchResult], labels: Mapping[str, str] = {}) -> list[str]:
    """Say in sentences how the players searched, what they learned from, and where games began."""
    searches, openings = defaultdict(list), defaultdict(list)
    taught = []
    for result in results:
        for side, name in enumerate(result.players):
            if result.searches[side]:
                searches[result.searches[side]].append(labels.get(name, name))
            if result.from_records[side]:
                taught.append(labels.get(name, name))
        if result.openings:
            openings[result.openings].append(result.board)
    lines = [f"With {search}: {_some(names)}." for search, names in searches.items()]
    if taught:
        lines.append(f"Learned from game records, not from self-play alone: {_some(taught)}.")
    if stopped := [result for result in results if result.stopped]:
        limit = stopped[0].moves["max"]
        if stopped[0].seats == 1:  # there, a limit is a usual part of the problem
            lines.append(f"Games that reached {limit:,.0f} moves were stopped as they stood.")
        else:
            how = "as they stood" if stopped[0].returns else "as draws"
            lines.append(f"Warning: games that reached {limit:,.0f} moves were stopped {how}.")
    if doubt := doubt_about([gap for result in results for gap in result.gaps or ()]):
        lines.append(f"Warning: {doubt}")
    if results and results[0].seats == 1:
        lines.append("Both players play each seed alone. The higher return wins both games.")
    elif results and results[0].seats > 2:
        lines.append("A player has one seat, in rotation, and its opponent all the others.")
    return lines + [f"Openings on {_some(boards)}: {words}." for words, boards in openings.items()]


def list_names(names: Sequence[str], most: int) -> str:
    """List the first few of some names, and count the others."""
    shown = names[:most]
    more = f" and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return ", ".join(shown) + more


def _some(repeated: Sequence[str]) -> str:
    return list_names(list(dict.fromkeys(repeated)), _MAX_NAMES)


def closing_table(results: Sequence[MatchResult]) -> str:
    """Lay a run's closing matches out briefly, with their conditions."""
    return "\n".join([matches_table(results, brief=True), *conditions(results)])


def matches_table(
    results: Sequence[MatchResult], labels: Mapping[str, str] = {}, brief: bool = False
) -> str:
    """Lay matches out, from the side of the first player. W/D/L is won, drawn, lost."""
    columns: dict[str, Sequence[object]] = {
        "board": [r.board for r in results],
        "player": [labels.get(r.players[0], r.players[0]) for r in results],
        "opponent": [labels.get(r.players[1], r.players[1]) for r in results],
        "W/D/L": [f"{r.wins}/{r.draws}/{r.losses}" for r in results],
        "score": [f"{r.score:.3f}" for r in results],
        "95% interval": ["{:.3f}-{:.3f}".format(*r.score_interval) for r in results],
    }
    if (seats := results[0].seats if results else 2) > 1:
        lone, rest = ("as first", "as second") if seats == 2 else ("in one seat", "in the rest")
        columns |= {lone: [r.as_first for r in results], rest: [r.as_second for r in results]}
    if any(r.returns for r in results):
        for side, title in enumerate(("mean return", "opponent's")):
            columns[title] = [r.returns[side] if r.returns else "" for r in results]
    if any(r.gaps for r in results):
        for side, title in enumerate(("gap", "opponent's gap")):
            columns[title] = [r.gaps[side] if r.gaps else "" for r in results]
    if not brief:
        columns["moves"] = ["{mean:.2f} ({min}-{max})".format(**r.moves) for r in results]
        columns["distinct"] = [r.distinct_games for r in results]
        if any(r.below_value for r in results):
            below = [r.below_value for r in results]
            columns["below value"] = ["{}:{}".format(*pair) if pair else "" for pair in below]
        columns["seconds"] = [f"{r.seconds:.2f}" for r in results]
    return table(list(columns), list(zip(*columns.values(), strict=True)), left=3)


def ratings_table(ratings: Sequence[Rating], labels: Mapping[str, str], anchor: str | None) -> str:
    rows = [
        (r.board, labels[r.player], f"{r.elo:+z.0f}", f"{r.error:.0f}", r.games) for r in ratings
    ]
    elo = f"Elo above {labels[anchor]}" if anchor else "Elo"
    return table(["board", "player", elo, "std. error", "games"], rows, left=2)


def verdicts_table(verdicts: Sequence[PlayerVerdict], labels: Mapping[str, str]) -> str:

    def seat(verdict: SeatVerdict) -> str:
        if verdict.beatable:
            return f"loses: {verdict.losing_line}"
        return "no loss found" if verdict.beatable is None else "unbeatable"

    def mistakes(verdict: PlayerVerdict) -> str:
        scope = "all {:,}" if verdict.all_positions else "{:,} sampled"
        return f"{verdict.mistake_rate:.2%} of {scope.format(verdict.positions)}"

    rows = [
        (v.board, labels[v.player], mistakes(v), seat(v.as_first), seat(v.as_second))
        for v in verdicts
    ]
    header = ["board", "player", "mistakes in positions", "as first", "as second"]
    return table(header, rows, left=5)
