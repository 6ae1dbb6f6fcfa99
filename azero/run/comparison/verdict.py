"""The table of a comparison in words: its cells, and the sentences that sum it up."""

from collections.abc import Sequence

from azero.run.comparison.leads import MOST_SEEDS, Lead
from azero.run.comparison.measures import STRENGTH, TIME, Measure
from azero.run.comparison.standings import BEHIND, END, MEANS, TIE, Standing, Standings
from azero.run.tracking.wording import list_names

LISTED = 3
"""A sentence names at most so many groups."""


def columns(standings: Standings) -> dict[str, list[str]]:
    """Return the cells under each heading."""
    measure, rows = standings.measure, standings.rows
    table = {"group": [row.group.name for row in rows], "runs": [_runs(row) for row in rows]}
    for column in [END] if measure.name == STRENGTH else [END, *MEANS]:
        table[column] = [_range(measure, row, column) for row in rows]
    table["behind the first by"] = [_interval(measure, row.lead) for row in rows]
    table["learned"] = [row.learned for row in rows]
    if measure.name == STRENGTH:
        table["sooner"] = [
            "baseline" if row.baseline is row else str(row.sooner.get(TIME, "-")) for row in rows
        ]
    return table | {"standing": [row.word for row in rows]}


def verdict(standings: Standings) -> str:
    """Sum the table up."""
    measure, rankings = standings.measure, standings.rankings
    if measure.obstacles and not rankings:
        return f"No winner is named, as the runs cannot be played: {measure.obstacles[0]}"
    if len(standings.rows) == 1:
        return "No setting that changes a result differs here, so there is nothing to rank."
    if not rankings:
        return "No run has finished, so nothing is ranked yet."
    contests = [ranking for ranking in rankings if len(ranking) > 1]
    reservation = _reservation(standings)
    sentences = [_contest(measure, ranking, not reservation) for ranking in contests[:LISTED]]
    if not contests:
        sentences = [f"No other group has a result that compares with {rankings[0][0].group.name}."]
    if reservation:
        sentences.append(reservation)
    if measure.name != STRENGTH:
        sentences.append(f"This ranks {measure.name}, which does not show who plays best.")
    return " ".join(sentences)


def some(names: Sequence[str]) -> str:
    """List the first few of some names."""
    return list_names(names, LISTED)


def _reservation(standings: Standings) -> str:
    """Say why the table is not the last word, if it is not."""
    if obstacles := standings.measure.obstacles:
        return f"No winner is named, as not all runs can be played: {obstacles[0]}"
    groups = [row.group for row in standings.rows]
    left = sum(group.not_begun + len(group.runs) - len(group.finished) for group in groups)
    if left:
        return f"No winner is named yet, as {left} run{' is' if left == 1 else 's are'} unfinished."
    return ""


def _contest(measure: Measure, ranking: Sequence[Standing], final: bool) -> str:
    first, *others = ranking
    nearest = next((row for row in others if row.word != BEHIND), others[0])
    one, other, lead = first.group.name, nearest.group.name, nearest.lead
    if lead is None:
        size = measure.spell(abs(first.mean() - nearest.mean())) + measure.unit
        return (
            f"{one} is {size} ahead of {other}, but that may be luck. To tell, each needs two "
            "finished seeds, and better three or more."
        )
    size = measure.spell(lead.size) + measure.unit
    low, high = (measure.spell(lead.size + side * lead.margin) for side in (-1, 1))
    by = f"by {size} (95% interval: {low} to {high})"
    if nearest.word == TIE:
        tied = some([row.group.name for row in others if row.word == TIE])
        evidence = f"It is ahead of {other} {by}, which may be luck."
        return f"{one} ties with {tied}. {evidence} {_to_settle(measure, lead)}"
    if not final or measure.name != STRENGTH:
        return f"{one} leads {other} {by}."
    sentence = f"{one} wins: it leads {other} {by}."
    if first.learned == "no":
        return f"{sentence} But it did not learn: it is no stronger than at its start."
    if first.baseline and (factor := first.sooner.get(TIME)) and factor.group > 1:
        baseline = first.baseline.group.name
        sentence += f" It reaches the final strength of {baseline} {factor.group:.1f} times sooner."
    return sentence


def _to_settle(measure: Measure, lead: Lead) -> str:
    if lead.seeds_to_settle:
        advice = f"If that lead is real, about {lead.seeds_to_settle} seeds of each would show it."
    else:
        advice = f"So small a lead would take over {MOST_SEEDS} seeds of each to show."
    if measure.games and lead.mostly_luck:
        advice += f" Much of the interval comes from the games, so add games={4 * measure.games}."
    return advice


def _runs(row: Standing) -> str:
    group, counted = row.group, len(row.ended) or len(row.group.finished)
    seeds = f" ({len(row.by_seed)} seeds)" if len(row.by_seed) < len(row.ended) else ""
    others = {
        "left out": len(group.finished) - counted,
        "unfinished": len(group.runs) - len(group.finished),
        "not begun": group.not_begun,
    }
    return " + ".join([f"{counted}{seeds}", *(f"{n} {how}" for how, n in others.items() if n)])


def _range(measure: Measure, row: Standing, column: str) -> str:
    own = row.values[column]
    if len(own) < 2:
        return measure.spell(own[0]) if own else "-"
    return "{} ({} to {})".format(*map(measure.spell, (row.mean(column), min(own), max(own))))


def _interval(measure: Measure, lead: Lead | None) -> str:
    return f"{measure.spell(lead.size)} +/- {measure.spell(lead.margin)}" if lead else "-"
