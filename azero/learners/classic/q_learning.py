"""Tabular Q-learning by self-play (Watkins, 1989). One table serves both players."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent, Analysis, History, one_hot
from azero.base.arrays import Array, Rng
from azero.base.errors import InputError
from azero.base.settings import Settings
from azero.games.game import Game
from azero.learners.kind import LearnerKind, LearnerSettings, require_one_duel
from azero.learners.learner import Iteration, Learner, Metrics, Setup, game_metrics
from azero.net.checkpoint import Checkpoint


class QLearningConfig(Settings):
    """Tabular Q-learning by self-play."""

    games: int = Field(default=1000, ge=1, le=10**6)
    """Games per iteration."""
    epsilon: float = Field(default=0.6, ge=0, le=1)
    """The share of random moves. Q-learning learns the best play whatever it plays itself."""
    step_size: float = Field(default=0.8, gt=0, le=1)
    """How far a value moves towards its target. Games without chance allow a large step."""
    discount: float = Field(default=0.95, gt=0, le=1)
    """Below 1, a quicker win is worth more."""
    symmetries: bool = True
    """Give the turns and flips of a position one entry."""
    max_states: int = Field(default=200_000, ge=1, le=2_000_000)
    """The table's limit. Once it is full, new positions are played but not learned."""


class QLearningSettings(LearnerSettings):
    """The groups of keys that Q-learning reads."""

    q_learning: QLearningConfig = QLearningConfig()

    def check(self, games: Sequence[Game]) -> None:
        require_one_duel("q_learning", games)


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

    def act(self, game: Game, states: Array, rng: Rng, history: History = None) -> Array:
        return self.analyze(game, states, rng).actions

    def analyze(self, game: Game, states: Array, rng: Rng, history: History = None) -> Analysis:
        table = self._table = self._table or QTable.from_arrays(game, self.weights)
        self.work += len(states) * game.board.cells
        values = np.array([table.values(*table.locate(state)) for state in states])
        values[~game.survey(states).moves] = -np.inf
        actions = values.argmax(axis=1)
        return Analysis(actions, one_hot(actions, game), values.max(axis=1))

    def close(self) -> None:
        self._table = None


class QLearning(Learner):
    """Plays epsilon-greedily, and moves Q(state, action) towards the best value that follows."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config: QLearningSettings = setup.config
        self.config = config.q_learning
        self.game = setup.games[0]
        self.table = QTable(self.game, self.config.symmetries)

    def learn(self, iteration: Iteration) -> Metrics:
        rng = iteration.rng("q_learning")
        counts = Counter[str]()
        results = [self._play_and_learn(rng, counts) for _ in range(self.config.games)]
        moves = counts["moves"]
        metrics = game_metrics(results, moves) | {
            "table/states": len(self.table.rows),
            # The share of positions met that the table knew nothing about. On a large board it
            # stays near 1, as a table cannot generalise: this is why it stops scaling.
            "table/unseen_share": counts["unseen"] / moves,
        }
        return metrics | {"evaluations": moves}

    def _play_and_learn(self, rng: Rng, counts: Counter[str]) -> float:
        """Play one game, with an update after each move. Return the first player's result."""
        config = self.config
        state = self.game.start()
        player, key, names, values = self._look(state)
        for _ in range(self.game.drawn_after):
            explore = rng.random() < config.epsilon
            choices = np.flatnonzero(values > -np.inf if explore else values == values.max())
            action = int(choices[rng.integers(len(choices))])
            counts.update(moves=1, unseen=key not in self.table.rows)

            state = self.game.step(state, action)
            result = self.game.result(state)
            if result is None:
                following = next_player, *_, next_values = self._look(state)
                # What is best for the opponent is worst for the mover.
                target = config.discount * next_values.max() * (1 if next_player == player else -1)
            else:
                target = result * (1 - 2 * player)

            if key in self.table.rows or len(self.table.rows) < config.max_states:
                learned = values[action] + config.step_size * (target - values[action])
                self.table.rows.setdefault(key, {})[int(names[action])] = float(learned)
            if result is not None:
                return result
            player, key, names, values = following
        return 0

    def _look(self, state: Array) -> tuple[int, bytes, Array, Array]:
        """Return the mover, the state's place in the table, and its values (-inf if illegal)."""
        key, names = self.table.locate(state)
        values = np.where(self.game.legal(state), self.table.values(key, names), -np.inf)
        return self.game.to_move(state), key, names, values

    def weights(self) -> dict[str, Array]:
        return self.table.arrays()

    def state(self) -> dict[str, Array]:
        return {}

    def restore(self, weights: Mapping[str, Array], state: Mapping[str, Array]) -> list[str]:
        self.table = QTable.from_arrays(self.game, weights)
        if self.table.folded != self.config.symmetries:
            needed = str(self.table.folded).lower()
            raise InputError(f"the table of init_from needs q_learning.symmetries={needed}.")
        return []


KIND = LearnerKind(
    learner="azero.learners.classic.q_learning:QLearning",
    settings=QLearningSettings,
    defaults={"gate.share": 0.04},  # its moves are so cheap that the gate's overhead outweighs them
    player=QTableAgent,
)
