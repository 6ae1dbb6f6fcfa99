"""A search's tree by move name, to walk down and to print."""

from collections.abc import Iterator
from html import escape

import numpy as np

from azero.api.positions import Position
from azero.base.errors import InputError, clip
from azero.games.abilities import Environment
from azero.games.notation import MARKS
from azero.search.node import Node

_SHOWN_MOVES = 10
_HEADER = "move", "visits", "prior", "value"


class SearchTree:
    """A position as a search saw it. `tree["b2"]` is the tree after that move.

    Values are for the player to move here, from -1 to 1, or in the units of a game for points.
    """

    def __init__(self, node: Node, position: Position) -> None:
        self.position, self._node = position, node
        names = {action: name for name, action in position.legal.items()}
        moves = sorted(node.moves, key=lambda move: (-move.visits, -move.prior))
        for move in moves if position.odds else ():  # the tree gives those for the first seat
            if child := node.child(move.action):
                move.value = child.values[position.to_move] + child.rewards[position.to_move]
        self._moves = {names[move.action]: move for move in moves if move.action in names}

    @property
    def visits(self) -> dict[str, int]:
        """The simulations that went through each move, most first."""
        return {name: int(move.visits) for name, move in self._moves.items()}

    @property
    def priors(self) -> dict[str, float]:
        """The network's weight for each move, as the search used it."""
        return {name: float(move.prior) for name, move in self._moves.items()}

    @property
    def values(self) -> dict[str, float]:
        """The mean result of each move that was tried, or its proven one."""
        tried = {name: move for name, move in self._moves.items() if move.visits}
        return {name: self._in_units(move.value) for name, move in tried.items()}

    @property
    def value(self) -> float:
        """The mean result of all visits to this position, or its proven one."""
        return self._in_units(self._node.values[self.position.to_move])

    @property
    def proven(self) -> bool:
        """Whether `value` is exact."""
        return self._node.proven

    def __getitem__(self, move: str) -> "SearchTree":
        """Go down by a move, and by any forced moves that the search played at once after it."""
        position = self.position.after(move)
        node = self._node.child(position._record.played[-1])
        if node is None:
            tried = clip(" ".join(self.values), 100) or "none"
            raise InputError(f"the search never tried {move} there. It tried: {tried}.")
        game = position.game
        by_the_rules = node.state.dtype == position.state.dtype  # a learned model has no states
        by_the_rules &= not isinstance(game, Environment)  # a copy's dice are not the real ones
        while by_the_rules and not np.array_equal(position.state, node.state):
            only = int(game.tactics(position.state[None]).moves[0].argmax())
            position = position.after(game.move_name_in(position.state, only))
        return SearchTree(node, position)

    def __iter__(self) -> Iterator[str]:
        """Yield the moves that lead further down."""
        return iter(self.values)

    def outline(self, depth: int = 2, width: int = 3) -> str:
        """List the `width` most visited moves of each position, `depth` levels down."""
        return "\n".join(self._outline(depth, width))

    def _in_units(self, share: float) -> float:
        return float(share) * self._node.value_scale + 0.0

    def _outline(self, depth: int, width: int) -> Iterator[str]:
        made = len(self.position._record.played)
        mover = "chance" if self.position.odds else MARKS[self.position.to_move]
        for move, visits, prior, value in self._rows()[: min(width, len(self.values))]:
            below = self[move]
            played = below.position._record.played[made:]
            forced = self.position._notation.names_of(played, self.position.state)[1:]
            then = "".join(f", then {name} is forced" for name in forced)
            yield f"{mover} {move}: visits {visits}, prior {prior}, value {value}{then}"
            if depth > 1:
                yield from (f"    {line}" for line in below._outline(depth - 1, width))

    def _rows(self) -> list[tuple[str, str, str, str]]:
        values = {name: f"{value:+.2f}" for name, value in self.values.items()}
        return [
            (name, str(move.visits), f"{move.prior:.3f}", values.get(name, "-"))
            for name, move in self._moves.items()
        ]

    def _summary(self) -> str:
        value = f"{self.value:+.2f} for {MARKS[self.position.to_move]}"
        parts = [f"{sum(self.visits.values())} simulations", f"value {value}"]
        if self.proven:
            parts.append("proven")
        if len(self._moves) > _SHOWN_MOVES:
            parts.append(f"the first {_SHOWN_MOVES} of {len(self._moves)} moves")
        return ", ".join(parts)

    def __repr__(self) -> str:
        rows = [_HEADER, *self._rows()[:_SHOWN_MOVES]]
        width = max(len(row[0]) for row in rows)
        lines = [f"{move:<{width}} {n:>7} {prior:>6} {value:>6}" for move, n, prior, value in rows]
        return "\n".join([self._summary(), *lines])

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{name}</th>" for name in _HEADER)
        rows = "".join(
            "<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>"
            for row in self._rows()[:_SHOWN_MOVES]
        )
        return (
            '<div style="display: flex; flex-wrap: wrap; gap: 2em; align-items: start">'
            f"{self.position.heatmap(self.visits, 'Visits').svg}"
            f"<div><p>{self._summary()}</p><table><tr>{header}</tr>{rows}</table></div></div>"
        )
