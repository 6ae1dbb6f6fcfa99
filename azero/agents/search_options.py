"""How a network player searches: by a recipe, with options of its own, and in words."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from azero.base.errors import InputError, clip
from azero.games.game import Game
from azero.search.config import PlayRules, SearchRules

Recipe = Literal["default", "alphazero"]

NO_SEARCH = "no search and no aids"
RECIPES: dict[str, dict[str, Any]] = {
    "default": PlayRules().model_dump(
        include={"solver", "forced_moves", "softening", "score_weight"}
    ),
    "alphazero": {"solver": False, "forced_moves": False, "softening": 1.0, "score_weight": 0.0},
}
"""The aids of each recipe in play. The cache is none, as it changes no move."""
NO_AIDS = PlayRules(**RECIPES["alphazero"])
"""The search that judges a network. An aid would play for it, and so hide what it has learned."""


def with_options(rules: PlayRules, options: Sequence[str]) -> PlayRules:
    """Lay a player's own options over `rules`: `recipe=NAME`, `search=RULE` or `KEY=VALUE`."""
    given = dict(_search_option(option) for option in options)
    aids: Mapping[str, Any] = {}
    if "recipe" in given:
        recipe = str(given.pop("recipe"))
        if recipe not in RECIPES:
            raise InputError(f"recipe={clip(recipe)}: it should be {' or '.join(RECIPES)}.")
        aids = RECIPES[recipe]
    values = rules.model_dump()
    if "name" in given or "_target_" in given:  # the command's own rule goes, with its arguments
        values = rules.model_dump(exclude={"target", *rules.arguments})
    return PlayRules.parse({**values, **aids, **given})


def read_option(option: str) -> tuple[str, Any]:
    """Return the key and the value of a spec's `KEY=VALUE`."""
    key, _, text = option.partition("=")
    try:
        return key, json.loads(text.lower())
    except ValueError:
        return key, text


def _search_option(option: str) -> tuple[str, Any]:
    key, value = read_option(option)
    if key == "search":
        key = "_target_" if "." in str(value) else "name"
    return key.removeprefix("search."), value


def describe_search(rules: SearchRules, simulations: int, game: Game | None = None) -> str:
    """Name the simulations and the aids, as in "8 simulations of puct with the solver"."""
    if not simulations:
        return NO_SEARCH
    weight = rules.score_weight_in(game) if game else 0
    aids = {
        "the solver": rules.solver and (game is None or game.is_duel),
        "forced moves": rules.forces_moves_in(game) if game else rules.forced_moves,
        f"softening {rules.softening:g}": rules.softening != 1,
        f"score weight {weight:g}": weight > 0,
    }
    *others, last = [aid for aid, used in aids.items() if used] or ["no aids"]
    listed = f"{', '.join(others)} and {last}" if others else last
    unit = "simulation" if simulations == 1 else "simulations"
    return f"{simulations} {unit} of {rules.target or rules.name} with {listed}"
