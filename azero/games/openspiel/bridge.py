"""Load one of OpenSpiel's games, and turn its states, which are objects, into rows and back.

A row starts with all that search and training ask about a position. Its actions so far follow, so
that any process can rebuild the object. Recent objects are kept, so a step seldom has to.
"""

import contextlib
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError, clip, suggest
from azero.games.rules import MAX_SEATS


def load_game(name: str, parameters: Mapping[str, Any]) -> Any:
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
    defaults = kind.parameter_specification
    checked = {}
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


MAX_ROW_BYTES = 100_000
_LONGEST, _LONGEST_WITH_DICE = 1024, 4096
"""The steps after which a game is stopped, as some could last for tens of thousands."""
_BEYOND = 64
"""Search may look so many steps past that limit."""
_KEPT = 8192
"""Between one and two times so many objects are kept."""


class Bridge:
    """One game's rows. A chance outcome is an action too, and comes after the players' own."""

    def __init__(self, name: str, parameters: Mapping[str, Any]) -> None:
        self.game = game = load_game(name, parameters)
        from open_spiel.python.observation import make_observation

        self.seats, self.first_outcome = game.num_players(), game.num_distinct_actions()
        self.actions = self.first_outcome + game.max_chance_outcomes()
        longest = _LONGEST_WITH_DICE if game.max_chance_outcomes() else _LONGEST
        self.limit = min(longest, max(game.max_game_length(), game.max_history_length()))
        self.head = np.dtype(
            [
                ("returns", np.float32, (self.seats,)),
                ("observation", np.float16, (game.observation_tensor_size(),)),
                ("mover", np.int8),  # where the dice decide, the seat that moved last
                ("by_chance", np.bool_),
                ("legal", np.uint8, (-(-self.actions // 16) * 2,)),  # none in a finished game
            ]
        )
        way = "way", np.int16, (self.limit + _BEYOND,)
        self.row = np.dtype([("head", self.head), ("plies", np.int16), way])
        if self.row.itemsize > MAX_ROW_BYTES or self.actions > np.iinfo(np.int16).max:
            raise InputError(f"openspiel:{name} is too large with these parameters. Lower them.")
        self._observer = make_observation(game)
        self._lock = threading.RLock()
        self._recent: dict[bytes, Any] = {}
        self._older: dict[bytes, Any] = {}
        self._first = _first_mover(game)
        """OpenSpiel's number for the first seat. In chess, White is its player 1."""
        start = np.zeros(1, self.row)
        self._describe(start, [game.new_initial_state()])
        self.start = start.view(np.uint8)

    def heads(self, states: Array) -> Array:
        """Return the `head` of each state, as a record array."""
        return np.ascontiguousarray(states[:, : self.head.itemsize]).view(self.head)[:, 0]

    def live(self, state: Array) -> Any:
        """Return OpenSpiel's object for a state. Do not change it."""
        row = self._rows(state[None])[0]
        with self._lock:
            return self._find(row["way"][: row["plies"]].tobytes())

    def own_action(self, action: int) -> int:
        """Return OpenSpiel's number for an action."""
        return action if action < self.first_outcome else action - self.first_outcome

    def step(self, states: Array, actions: Array) -> Array:
        rows = self._rows(states).copy()
        children = []
        ways, plies = rows["way"], rows["plies"]
        ways[np.arange(len(rows)), plies] = actions
        plies += 1
        with self._lock:
            for way, length in zip(ways, plies.tolist(), strict=True):
                children.append(self._find(way[:length].tobytes()))
            self._describe(rows, children)
        return rows.view(np.uint8).reshape(states.shape)

    def _rows(self, states: Array) -> Array:
        if states.shape[1] < self.row.itemsize:
            raise InputError(
                "samples of OpenSpiel's games keep no moves, so play cannot go on from them. "
                "Replay a trajectory's actions from the start instead."
            )
        return np.ascontiguousarray(states).view(self.row)[:, 0]

    def _find(self, way: bytes) -> Any:
        """Return the object after the actions in `way`, from the nearest one that is kept."""
        known = len(way)
        while known and way[:known] not in self._recent and way[:known] not in self._older:
            known -= 2
        live = self._recent.get(way[:known]) or self._older.get(way[:known])
        if live is None:
            live = self.game.new_initial_state()
        else:
            self._recent[way[:known]] = live
        if known < len(way):
            live = live.clone()
            for action in memoryview(way)[known:].cast("h"):
                live.apply_action(self.own_action(action))
            self._recent[way] = live
        if len(self._recent) > _KEPT:
            self._recent, self._older = {}, self._recent
        return live

    def _describe(self, rows: Array, lives: list[Any]) -> None:
        heads = rows["head"]
        movers = heads["mover"].tolist()
        by_chance = [False] * len(rows)
        legal = np.zeros((len(rows), 8 * heads["legal"].shape[1]), np.bool_)
        seen = np.zeros(heads["observation"].shape, np.float32)
        room = (rows["plies"] < rows["way"].shape[1]).tolist()
        for index, live in enumerate(lives):
            if live.is_terminal() or not room[index]:
                continue
            by_chance[index] = live.is_chance_node()
            if by_chance[index]:
                outcomes = [outcome for outcome, odds in live.chance_outcomes() if odds]
                legal[index, self.first_outcome :][outcomes] = True
            else:
                movers[index] = (live.current_player() - self._first) % self.seats
                legal[index, live.legal_actions()] = True
            self._observer.set_from(live, (movers[index] + self._first) % self.seats)
            seen[index] = self._observer.tensor
        heads["mover"], heads["by_chance"] = movers, by_chance
        heads["legal"] = np.packbits(legal, axis=1)
        heads["observation"] = seen.clip(-65504, 65504)
        returns = np.reshape([live.returns() for live in lives], (-1, self.seats))
        heads["returns"] = np.roll(returns, -self._first, axis=1)


def _first_mover(game: Any) -> int:
    live = game.new_initial_state()
    while live.is_chance_node():
        live.apply_action(live.chance_outcomes()[0][0])
    return max(0, live.current_player())
