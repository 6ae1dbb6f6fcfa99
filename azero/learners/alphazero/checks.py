"""Check what a plug-in returned, so that its mistake is named before it does any harm."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.parts import require, require_array
from azero.games.game import Game
from azero.games.trajectory import RECORD, Samples, Trajectory, sparse_policy

_TAKEN = (*RECORD, "recency", "rarity")


def changed_rules(game: Game, finding: str) -> InputError:
    """Word the error for stored positions that the game's present code cannot have given."""
    return InputError(
        f"the run's positions of {game.name} {finding}, so its rules have changed. Undo that edit, "
        "or start a new run in another run_dir, perhaps with init_from."
    )


def stored_states(states: Array, game: Game) -> None:
    """Refuse games in progress that the game's present code cannot play on."""
    start = game.start()
    if (states.dtype, states.shape[1:]) != (start.dtype, start.shape):
        raise changed_rules(game, "are of another length or type than start() gives now")
    if not game.survey(states).open.all():
        raise changed_rules(game, "were open, and some are finished now")


def open_states(answer: Any, game: Game, count: int, owner: object, method: str) -> Array:
    start = game.start()
    states = require_array(answer, (count, len(start)), owner, method).astype(start.dtype)
    require(game.survey(states).open.all(), owner, method, "return unfinished positions")
    return states


def budgets(answer: Any, count: int, owner: object, method: str) -> Array:
    numbers = require_array(answer, (count,) if np.ndim(answer) else (), owner, method)
    whole = numbers.dtype.kind in "iu" and (numbers >= 1).all()
    require(whole, owner, method, "return whole numbers of at least 1")
    return np.broadcast_to(numbers, count)


def legal_actions(answer: Any, legal: Array, owner: object, method: str) -> Array:
    """`legal` lists each game's moves."""
    actions = require_array(answer, legal.shape[:1], owner, method)
    require(actions.dtype.kind in "iu", owner, method, "return integers")
    illegal = actions[(actions < 0) | ~(legal == actions[:, None]).any(axis=1)]
    require(not len(illegal), owner, method, f"return legal actions, and {illegal[:1]} is illegal")
    return actions.astype(np.int64)


def columns(answer: Any, rows: int, owner: object, method: str) -> dict[str, Array]:
    """Return named arrays of numbers, each with so many `rows`."""
    require(isinstance(answer, Mapping), owner, method, "return a dict of arrays")
    checked = {}
    for name, column in answer.items():
        free = isinstance(name, str) and name.isidentifier() and name not in _TAKEN
        require(free, owner, method, f"not call an array {name!r}")
        array = np.asarray(column)
        shaped = array.shape[:1] == (rows,) and array.dtype.kind in "biuf"
        promise = f"give {name} {rows} rows of numbers, not shape {list(array.shape)}"
        require(shaped, owner, method, promise)
        require(np.isfinite(array).all(), owner, method, f"give {name} finite numbers")
        checked[name] = array.astype(np.float32) if array.dtype == np.float64 else array
    return checked


def head_targets(answer: Any, samples: Samples, head: object) -> dict[str, Array]:
    """Return a head's targets for one game. They may replace nothing that its samples have."""
    named = columns(answer, samples.size, head, "targets")
    for name in sorted(named.keys() & {"value", "policy", "weight", *samples}):
        require(False, head, "targets", f"not call an array {name!r}, as that name is taken")
    return named


def targets(answer: Any, trajectory: Trajectory, owner: object) -> dict[str, Array]:
    """Return a game's targets as columns of its samples."""
    rows = len(trajectory)
    named = columns(answer, rows, owner, "__call__")
    for name in sorted({"value", "policy", "weight"} - named.keys()):
        require(f"{name}s" not in named, owner, "__call__", f"call it {name}, and not {name}s")
    has_value = "value" in named and named["value"].ndim == 1
    require(has_value, owner, "__call__", f"give value, of shape [{rows}]")
    named["value"] = named["value"].astype(np.float32)
    for name in sorted(named.keys() & {"weight", "policy_mask", "value_mask"}):
        usable = named[name].ndim == 1 and (named[name] >= 0).all()
        require(usable, owner, "__call__", f"give {name} shape [{rows}], and nothing below 0")
    if "policy" in named:
        policy = named.pop("policy")
        legal = trajectory.game.survey(trajectory["states"]).moves
        shaped = policy.shape == legal.shape
        require(shaped, owner, "__call__", f"give policy shape {list(legal.shape)}")
        proper = (policy >= 0).all() and policy.any(axis=1).all() and not policy[~legal].any()
        require(proper, owner, "__call__", "give policy weight on legal moves, and only there")
        named |= sparse_policy(policy / policy.sum(axis=1, keepdims=True))
    return named


def loss_terms(answer: Any, owner: object, method: str) -> dict[str, Any]:
    named = isinstance(answer, Mapping) and "total" not in answer
    scalars = named and all(hasattr(term, "backward") and not term.ndim for term in answer.values())
    promise = 'return a dict of scalar tensors. azero adds them up and logs that as "total"'
    require(scalars, owner, method, promise)
    return {str(name): term for name, term in answer.items()}
