"""Word the captures, the count and the ownership of a game that is counted."""

from azero.base.arrays import Array
from azero.frontends.common.history import History
from azero.games.hints import Count

_LIKELY = 0.4


def standing(history: History) -> str:
    """Return the captures so far, or the count of a game that was played to its end."""
    count = history.count
    if count is None:
        settings = history.game.rule_settings().items()
        named = "".join(f" {key.capitalize()}: {value:g}." for key, value in settings)
        return "Captured by X: {}, by O: {}.".format(*history.captures()) + named
    lines = [f"The count, with x and o for the areas:\n\n{_draw(history, count.owners)}\n"]
    if count.dead:
        lines.append(f"Taken off as dead: {history.notation.write(count.dead)}.")
        lines.append(f"With them alive, {_lead(count.strict_score)}.")
    return "\n".join([*lines, f"In the end, {_lead(count.score)}."])


def forecast(history: History, count: Count) -> str:
    """Draw the owners that a network expects."""
    picture, lead = _draw(history, count.ownership[0].ravel()), round(float(count.score[0]))
    return f"\n{picture}\n\nx and o mark the likely owners. It expects that {_lead(lead)}."


def _draw(history: History, owners: Array) -> str:
    """Draw the areas. A stone that its side will not keep shows as the opponent's area."""
    state, marks = history.state.copy(), history.notation.marks(history.state)
    notes = {}
    for cell, owner in enumerate(owners.tolist()):
        mark = "x" if owner > 0 else "o"
        if abs(owner) > _LIKELY and marks[cell] != mark.upper():
            notes[cell], state[cell] = mark, 0
    return history.notation.draw(state, notes)


def _lead(score: float) -> str:
    return f"{'X' if score > 0 else 'O'} leads by {abs(score):g}" if score else "nobody leads"
