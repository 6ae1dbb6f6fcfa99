"""Load one of OpenSpiel's games, or say why azero cannot play it."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from azero.base.errors import InputError, clip, suggest
from azero.games.rules import MAX_SEATS


def load_game(name: str, parameters: Mapping[str, Any]) -> Any:
    """Return the `pyspiel.Game`."""
    try:
        import pyspiel
    except ImportError:
        raise InputError(
            "OpenSpiel's games need the openspiel extra. In a clone of azero: pip install "
            '".[openspiel]"'
        ) from None
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        raise InputError(
            f"OpenSpiel has no game '{clip(name)}'.{suggest(name, kinds)} "
            "Write game=openspiel:NAME, and each parameter as +game.KEY=VALUE."
        )
    _require_playable(kinds[name])
    with blaming_parameters(name):
        game = pyspiel.load_game(name, _checked(kinds[name], parameters))
        if min(game.num_distinct_actions(), game.max_game_length(), game.num_players()) < 1:
            raise ValueError("the game has no moves")
        if game.new_initial_state().is_terminal():
            raise ValueError("the game is over at its start")
    _require_playable(game.get_type())  # parameters may have changed it
    if game.num_players() > MAX_SEATS:
        raise InputError(
            f"openspiel:{name} has {game.num_players()} players here. The limit is {MAX_SEATS}."
        )
    return game


@contextlib.contextmanager
def blaming_parameters(name: str) -> Iterator[None]:
    """Word OpenSpiel's failures. It checks few parameters, and stumbles over the others later."""
    try:
        yield
    except (RuntimeError, ValueError, IndexError, TypeError) as error:
        raise InputError(
            f"OpenSpiel cannot make {name} with these parameters: "
            f"{clip(' '.join(str(error).split()), 200)}. Check +game.KEY=VALUE."
        ) from None


def _require_playable(kind: Any) -> None:
    reasons = {
        "its players move simultaneously": kind.dynamics.name == "SIMULTANEOUS",
        "it is a mean-field game": kind.dynamics.name == "MEAN_FIELD",
        "it has hidden information": kind.information.name != "PERFECT_INFORMATION",
        "it is built from a file or from another game": not kind.default_loadable,
        "it hides the odds of its chance": kind.chance_mode.name == "SAMPLED_STOCHASTIC",
        "it has no observation for a network": not kind.provides_observation_tensor,
    }
    for reason, holds in reasons.items():
        if holds:
            raise InputError(
                f"azero cannot play openspiel:{kind.short_name}, as {reason}. "
                "Choose a game in turns in which every player sees everything."
            )


def _checked(kind: Any, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters with the types of their defaults."""
    defaults, checked = kind.parameter_specification, {}
    for key, value in parameters.items():
        if key not in defaults:
            raise InputError(
                f"openspiel:{kind.short_name} has no parameter {clip(key)}. "
                f"It has: {', '.join(defaults) or 'none'}."
            )
        wanted = type(defaults[key])
        checked[key] = float(value) if wanted is float and type(value) is int else value
        if type(checked[key]) is not wanted:
            raise InputError(
                f"game.{key}={clip(str(value))}: it should be like its default, {defaults[key]!r}."
            )
        if wanted is int and value < 0 <= defaults[key]:  # some games crash on it
            raise InputError(f"game.{key}={value}: it should not be negative.")
    return checked
