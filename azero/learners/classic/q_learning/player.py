"""A table of action values, and the player that follows it."""

import itertools
from collections.abc import Mapping

import numpy as np

from azero.agents.agent import Agent, Analysis, one_hot
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint


class QTable:
    """Q(state, action) for the player to move. What it has not stored counts as 0."""

    def __init__(self, game: Game, folded: bool) -> None:
        """If `folded`, the turns and flips of a state share one row."""
        self.game, self.folded = game, folded
        symmetries = game.symmetries() if folded else [game.symmetry(np.asarray)]
        self._state_orders = np.array([symmetry.state for symmetry in symmetries])
        self._action_names = [np.argsort(symmetry.action) for symmetry in symmetries]
        self.rows: dict[bytes, dict[int, float]] = {}

    def locate(self, state: Array) -> tuple[bytes, Array]:
        """Return the key of the state's row, and what that row calls each of its actions."""
        keys = [twin.tobytes() for twin in state[self._state_orders]]
        key = min(keys)
        return key, self._action_names[keys.index(key)]

    def values(self, key: bytes, names: Array) -> Array:
        """Return the value of each action, given what `locate` said."""
        values = np.zeros(len(names))
        for name, value in self.rows.get(key, {}).items():
            values[name] = value
        return values[names]

    def arrays(self) -> dict[str, Array]:
        """Return the table as a checkpoint's weights."""
        start, rows = self.game.start(), self.rows.values()
        return {
            "folded": np.array(self.folded),
            "states": np.frombuffer(b"".join(self.rows), start.dtype).reshape(-1, len(start)),
            "entries": np.array([len(row) for row in rows], np.int32),
            "actions": np.array([action for row in rows for action in row], np.int32),
            "values": np.array([value for row in rows for value in row.values()], np.float64),
        }

    @classmethod
    def from_arrays(cls, game: Game, arrays: Mapping[str, Array]) -> "QTable":
        """Undo `arrays`."""
        table = cls(game, bool(arrays["folded"]))
        entries = zip(arrays["actions"].tolist(), arrays["values"].tolist(), strict=True)
        for state, count in zip(arrays["states"], arrays["entries"].tolist(), strict=True):
            table.rows[state.tobytes()] = dict(itertools.islice(entries, count))
        return table


class QTableAgent(Agent):
    """Plays the legal move with the highest value, and the first of equals."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.weights = checkpoint.weights
        self._table: QTable | None = None

    def act(self, game: Game, states: Array, rng: Rng, history: Array | None = None) -> Array:
        return self.analyze(game, states, rng).actions

    def analyze(
        self, game: Game, states: Array, rng: Rng, history: Array | None = None
    ) -> Analysis:
        table = self._table = self._table or QTable.from_arrays(game, self.weights)
        self.work += len(states) * game.board.cells
        values = np.array([table.values(*table.locate(state)) for state in states])
        values[~game.survey(states).moves] = -np.inf
        actions = values.argmax(axis=1)
        return Analysis(actions, one_hot(actions, game), values.max(axis=1))

    def close(self) -> None:
        self._table = None
