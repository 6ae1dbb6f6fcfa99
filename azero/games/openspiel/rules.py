"""One of OpenSpiel's games as a Game, and the check that its observation shows what happens."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from azero.base.arrays import Array, stream
from azero.base.catalog import OPENSPIEL
from azero.base.errors import InputError
from azero.games.board import MAX_SIDE, Board
from azero.games.cost import cost_of
from azero.games.game import BatchGame, Game, first_place
from azero.games.listing import Listing, list_bits
from azero.games.openspiel.bridge import Bridge, blaming_parameters
from azero.games.positions import random_positions
from azero.games.rules import Survey

_BITS, _ROW_SPAN = 12, 4


class OpenSpiel(BatchGame):
    """Its board is the grid of its observation, or 1x1 if that is no grid."""

    action_planes = 0
    flat_head = True
    steps_slowly = True

    def __init__(self, short_name: str, /, **parameters: Any) -> None:
        self.short_name, self.parameters = short_name, parameters
        self._written = json.dumps(parameters, sort_keys=True, default=str)
        with blaming_parameters(short_name):
            self._take_sizes(self._bridge)
            self._counting_planes = self._find_counting_planes()

    def _take_sizes(self, bridge: Bridge) -> None:
        game = bridge.game
        kind = bridge.game.get_type()
        shape = game.observation_tensor_shape()
        grid = len(shape) in (2, 3) and all(2 <= side <= MAX_SIDE for side in shape[-2:])
        super().__init__(Board(shape[-1], shape[-2]) if grid else Board(1, 1))
        self._row_length = shape[-1] if len(shape) > 1 and not grid else 0
        self.seats, self.extra_actions = bridge.seats, bridge.actions
        self.return_scale = max(abs(game.min_utility()), abs(game.max_utility()))
        won_or_lost = kind.utility.name == "ZERO_SUM" and kind.reward_model.name == "TERMINAL"
        self.has_returns = not (won_or_lost and self.seats == 2 and self.return_scale == 1)
        self.has_chance = bridge.actions > bridge.first_outcome
        self.drawn_after, self.stored_length = bridge.limit, bridge.head.itemsize

    @property
    def _bridge(self) -> Bridge:
        """It belongs to the process, so it stays behind when the game travels to a worker."""
        return _bridge_to(self.short_name, self._written)

    @property
    def name(self) -> str:
        return OPENSPIEL + self.short_name

    def rule_settings(self) -> dict[str, Any]:
        return dict(self._bridge.game.get_parameters())

    def start(self) -> Array:
        return self._bridge.start.copy()

    def step_batch(self, states: Array, actions: Array) -> Array:
        return self._bridge.step(states, actions)

    def survey(self, states: Array) -> Survey:
        heads = self._bridge.heads(states)
        moves = np.unpackbits(heads["legal"], axis=1, count=self.actions).view(np.bool_)
        return Survey(heads["mover"].copy(), moves, _results(heads))

    def listing(self, states: Array) -> Listing:
        heads = self._bridge.heads(states)
        return Listing(heads["mover"].copy(), list_bits(heads["legal"]), _results(heads))

    def returns_batch(self, states: Array) -> Array:
        returns = self._bridge.heads(states)["returns"]
        return returns.copy() if self.has_returns else np.sign(returns)

    def by_chance(self, states: Array) -> Array:
        return self._bridge.heads(states)["by_chance"].copy()

    def odds(self, state: Array) -> Array | None:
        bridge = self._bridge
        live, odds = bridge.live(state), np.zeros(self.actions)
        if not live.is_chance_node():
            return None
        for outcome, probability in live.chance_outcomes():
            odds[bridge.first_outcome + outcome] += probability
        return odds

    def encode_batch(self, states: Array, features: bool) -> Array:
        """Give OpenSpiel's observation, whose turn it is, and whether the dice decide.

        Counts enter by their logarithm, and with `features` also digit by binary digit.
        Features also say how far along each long row its mark is, apart for each mover. The row
        itself then enters as running sums, so that nearby scores look alike.
        """
        heads = self._bridge.heads(states)
        board = self.board
        planes = heads["observation"].shape[1] // board.cells
        seen = heads["observation"].astype(np.float32).reshape(len(states), planes, board.cells)
        parts: list[Array] = [seen]
        if len(counting := self._counting_planes):
            counts = seen[:, counting]
            seen[:, counting] = np.sign(counts) * np.log2(1 + abs(counts)) / 4
            whole = abs(counts).astype(np.int32)
            parts += [(whole >> bit) & 1 for bit in range(_BITS if features else 0)]
        movers = np.eye(self.seats, dtype=np.float32)[heads["mover"]]
        if features and self._row_length:
            rows = seen.reshape(len(states), planes // self._row_length, self._row_length)
            marked = rows @ np.linspace(0, _ROW_SPAN, self._row_length, dtype=np.float32)
            parts[0] = rows.cumsum(axis=2).reshape(seen.shape) / np.float32(self._row_length**0.5)
            parts += [marked[:, :, None] * mover[:, None, None] for mover in movers.T]
        turns = np.column_stack([movers, heads["by_chance"]])
        parts.append(np.repeat(turns[:, :, None], board.cells, axis=2))
        joined = np.concatenate(parts, axis=1, dtype=np.float32)
        return joined.reshape(*joined.shape[:2], board.height, board.width)

    def _find_counting_planes(self) -> Array:
        """Return the planes that go beyond 1 in some seeded random games."""
        plies = np.geomspace(1, min(200, self.drawn_after), 32).astype(int)
        states = random_positions(self, plies, stream("counting planes")).states
        seen = self._bridge.heads(states)["observation"].reshape(len(states), -1, self.board.cells)
        return np.flatnonzero(abs(seen).max(axis=(0, 2)) > 1)

    def move_name_in(self, state: Array, action: int) -> str:
        """Use OpenSpiel's name, with _ for any space."""
        bridge = self._bridge
        live = bridge.live(state)
        name = live.action_to_string(live.current_player(), bridge.own_action(action))
        return "_".join(name.split()).rstrip(",;") or str(action)

    def other_move_names(self, state: Array, action: int) -> list[str]:
        """Allow a name without its mark for a check or a capture, and in chess also `e2e4`."""
        names = [self.move_name_in(state, action).rstrip("+#*")]
        if self.short_name == "chess":
            import pyspiel

            board = self._bridge.live(state).board()
            names.append(pyspiel.chess.action_to_move(action, board).to_lan())
        return names

    def split_moves(self, text: str) -> list[str]:
        """Split at spaces alone, as some names hold commas."""
        return [name for word in text.split() if (name := word.rstrip(",;"))]

    def stones(self, state: Array) -> Array:
        return np.zeros((self.board.height, self.board.width), np.int8)

    def as_text(self, state: Array) -> str:
        live = self._bridge.live(state)
        if not hasattr(live, "debug_string"):
            return str(live).strip("\n")
        # Chess and its kin print as one line. Their long form has the board amid much else.
        board = live.debug_string().partition("\n\n")[2].partition("To play")[0]
        return f"{board.rstrip()}\n{live}"


@lru_cache(4)
def _bridge_to(name: str, parameters: str) -> Bridge:
    return Bridge(name, json.loads(parameters))


_POSITIONS, _MOVES = 48, 8
_BLIND, _SHORT_SIGHTED = 0.1, 0.02
"""Shares of the steps that leave no trace."""


def check_observation(game: Game) -> list[str]:
    """Refuse a game whose moves a network could not see. Return a warning for lesser gaps."""
    moves, rolls = _unseen_shares(game)
    if moves > _BLIND:
        raise InputError(
            f"azero cannot learn {game.name}: its observation does not show {moves:.0%} of the "
            "moves that were tried, so a network would be blind to them. Choose another game, or "
            "write this one as a game of your own."
        )
    return [
        f"the observation of {game.name} does not show {share:.0%} of the {steps} that were "
        "tried. The network learns of those only through the legal moves."
        for steps, share in (("moves", moves), ("rolls", rolls))
        if share > _SHORT_SIGHTED
    ]


def _unseen_shares(game: Game) -> tuple[float, float]:
    """Count the moves, and the rolls, that look like another's and yet allow other replies."""
    rng = stream("observation")
    plies = np.linspace(0, min(100, cost_of(game).plies), _POSITIONS).astype(int)
    states = random_positions(game, plies, rng).states
    unseen: dict[bool, list[bool]] = {False: [], True: []}
    for state, dice in zip(states, game.by_chance(states).tolist(), strict=True):
        actions = rng.permutation(np.flatnonzero(game.legal(state)))[:_MOVES]
        children = game.step_batch(np.tile(state, (len(actions), 1)), actions)
        children = children[game.survey(children).open]
        replies: dict[bytes, bytes] = {}
        views = game.encode_batch(children, True)
        for view, legal in zip(views, game.survey(children).moves, strict=True):
            first = replies.setdefault(view.tobytes(), legal.tobytes())
            unseen[dice].append(first != legal.tobytes())
    return float(np.mean(unseen[False] or 0)), float(np.mean(unseen[True] or 0))


def _results(heads: Array) -> Array:
    going = heads["legal"].any(axis=1)
    return np.where(going, np.nan, first_place(heads["returns"])).astype(np.float32)
