"""Tabular Q-learning by self-play (Watkins, 1989). One table serves both players."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from azero.base.arrays import Array
from azero.base.errors import InputError
from azero.base.seeds import Rng
from azero.learners.classic.q_learning.player import QTable
from azero.learners.classic.q_learning.settings import QLearningSettings
from azero.learners.learner import Iteration, Learner, Metrics, Setup, game_metrics


class QLearning(Learner):
    """Plays epsilon-greedily, and moves Q(state, action) towards the best value that follows."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        config: QLearningSettings = setup.config
        self.config, self.game = config.q_learning, setup.games[0]
        self.table = QTable(self.game, self.config.symmetries)

    def learn(self, iteration: Iteration) -> Metrics:
        rng, counts = iteration.rng("q_learning"), Counter[str]()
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
        game, table, config = self.game, self.table, self.config
        state = game.start()
        player, key, names, values = self._look(state)
        for _ in range(game.drawn_after):
            explore = rng.random() < config.epsilon
            choices = np.flatnonzero(values > -np.inf if explore else values == values.max())
            action = int(choices[rng.integers(len(choices))])
            counts.update(moves=1, unseen=key not in table.rows)

            state = game.step(state, action)
            result = game.result(state)
            if result is None:
                following = next_player, *_, next_values = self._look(state)
                # What is best for the opponent is worst for the mover.
                target = config.discount * next_values.max() * (1 if next_player == player else -1)
            else:
                target = result * (1 - 2 * player)

            if key in table.rows or len(table.rows) < config.max_states:
                learned = values[action] + config.step_size * (target - values[action])
                table.rows.setdefault(key, {})[int(names[action])] = float(learned)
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
