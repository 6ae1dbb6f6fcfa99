"""Instances as text: the numbers of a random start, and the columns that give a known optimum."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.games.notation import START
from azero.games.random_start import RandomStart

_IN_BRACKETS = re.compile(r"[\[(][-+.,;\deE\s()\[\]]*[\])]")
_SEPARATORS = re.compile(r"[\s,;|()\[\]]+")
_IN_A_TABLE = "A table needs just so many columns for them, or one called instance."
_RETURNS = ("optimum", "optimal", "opt", "optimal_return", "best_return", "optimal_value")
_COSTS = ("cost", "length", "optimal_cost", "optimal_length", "tour_length")
"""An optimum in such a column is the negative of a return."""
OPTIMA = _RETURNS + _COSTS
_LABELS = ("", "position", "best_moves", "set", "name", "id", "index", "note", "notes", "comment")


def write_instance(game: RandomStart, state: Array) -> str:
    return f"[{' '.join(map(_shortest, state[: game.instance_length]))}]"


def _shortest(number: np.generic) -> str:
    if isinstance(number, np.floating):
        return np.format_float_positional(number, trim="-")
    return str(number)


def read_instance(game: RandomStart, text: str) -> tuple[Array, str]:
    """Return the start that a text begins with, and the moves after it."""
    text = text.strip()
    bracketed = _IN_BRACKETS.match(text)
    written = bracketed[0] if bracketed else text
    words = [word for word in _SEPARATORS.split(written) if word and word != START]
    numbers = np.array([_number(word, f"{_form(game)} {_IN_A_TABLE}") for word in words])
    if len(numbers) != game.instance_length:
        raise InputError(
            f"it has {len(numbers)} numbers. {_form(game)} An optimum needs a column of that name."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        instance = numbers.astype(game.start().dtype)
    if not np.allclose(instance, numbers, rtol=1e-3 * (instance.dtype.kind == "f"), atol=1e-6):
        raise InputError(f"the states of {game.name} are {instance.dtype}, which cannot hold it.")
    return game.start_of(instance), text[len(written) :]


def _form(game: RandomStart) -> str:
    count = "1 number" if game.instance_length == 1 else f"{game.instance_length} numbers"
    return f"An instance of {game.name} is {count}, in square brackets if moves follow."


def instance_columns(header: Sequence[str], length: int) -> list[str]:
    """Return the columns of a table that has one for each of an instance's numbers, or none."""
    names = [name for name in header if name not in _LABELS and _plain_name(name) not in OPTIMA]
    are_words = all(re.search("[a-df-z]|^e", name) for name in names)
    return names if length and len(names) == length and are_words else []


def optimum_in(cells: Mapping[str, str]) -> tuple[str | None, float | None]:
    """Return the name of a row's column for the optimum, and that as a return. It may be empty."""
    names = [name for name in cells if _plain_name(name) in OPTIMA]
    if len(names) > 1:
        raise InputError(f"both {names[0]} and {names[1]} could be the optimum. Rename one.")
    if not names or cells[names[0]] in ("", "NA"):
        return next(iter(names), None), None
    name = names[0]
    number = _number(with_point(cells[name]), f"If the {name} is unknown, leave its cell empty.")
    return name, -number if _plain_name(name) in _COSTS else number


def with_point(cell: str) -> str:
    """Undo the decimal comma of a cell that holds one number."""
    return cell.replace(",", ".")


def _plain_name(name: str) -> str:
    """Strip a column's name of a remark in brackets."""
    return re.sub(r"_*[(\[].*", "", name)


def _number(word: str, advice: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"'{clip(word, 20)}' is no number. {advice}")
    return number
