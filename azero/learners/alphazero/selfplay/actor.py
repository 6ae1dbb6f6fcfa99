"""An actor plays many games against itself in lockstep. A SelfPlay makes its choices."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from azero.base.arrays import Array, Rng, join_rows
from azero.base.parts import WorkerPart, require_array
from azero.games.game import Game
from azero.games.positions import pick, random_positions
from azero.games.trajectory import Samples, Trajectory, policy_columns
from azero.learners.alphazero import checks
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.learners.schedule import scheduled
from azero.search.result import SearchResult
from azero.search.search import Search


@dataclass(frozen=True)
class Turn:
    """One move in each of B games."""

    game: Game
    states: Array
    """[B, state length]."""
    plies: Array
    """int64[B]: the moves so far."""
    progress: float
    """The share of the run's budget that is spent."""
    search: Search
    rng: Rng


class SelfPlay(WorkerPart):
    """Replaceable: an Actor's choices. Each method decides for all of a job's games at once."""

    config: AlphaZeroSettings

    def start(self, game: Game, count: int, rng: Rng) -> Array:
        """Return the states of `count` new games. Those at the start get a random opening."""
        return game.start_batch(count)

    def simulations(self, turn: Turn) -> int | Array:
        """Return the simulations for this move: one number, or one for each game."""
        if schedule := self.config.schedule.simulations:
            return round(scheduled(schedule, turn.progress))
        return self.config.search.simulations

    def temperature(self, turn: Turn) -> float | Array:
        """Return how freely to draw the move from the search's policy. 0: the rule's own move."""
        temperature = self.config.selfplay.temperature
        if schedule := self.config.schedule.temperature:
            temperature = scheduled(schedule, turn.progress)
        elif temperature is None:
            temperature = 0.0 if turn.search.rule.draws_moves else 1.0
        return np.where(turn.plies < self.config.search.sample_plies, temperature, 0.0)

    def move(self, turn: Turn, found: SearchResult) -> Array:
        """Return the action to play in each game. Where dice decide, `found` offers just one."""
        temperatures = np.broadcast_to(self.temperature(turn), turn.plies.shape)
        actions = found.actions.copy()
        rows = np.flatnonzero(temperatures > 0)
        odds = found.policy[rows] / found.policy[rows].max(axis=1, keepdims=True)
        columns = pick(odds ** (1 / temperatures[rows, None]), turn.rng)
        actions[rows] = found.policy_actions[rows, columns]
        return actions

    def resign(self, turn: Turn, found: SearchResult) -> Array:
        """Return bool[B]: where the mover gives up."""
        threshold = self.config.selfplay.resign_below
        return found.values < (-np.inf if threshold is None else threshold)

    def record(self, turn: Turn, found: SearchResult) -> dict[str, Array]:
        """Return more columns for the trajectories, each with a row per game."""
        return {}


NOBODY = -1
ROWS = ("states", "plies", "openings", "resigners")
"""The fields of OpenGames that have a row for each game."""


@dataclass
class OpenGames:
    """G games in progress. They carry over, as dropping them would favour short games."""

    states: Array
    plies: Array
    openings: Array
    """int16[G, P]: the random moves that each began with, padded with -1."""
    resigners: Array
    """int8[G]: the seat that would have resigned, had this game not been picked as a check."""
    played: Samples
    """Their searched positions so far, if any. The column `game` is a row of the others."""

    def beside(self, new: "OpenGames") -> "OpenGames":
        """Return these games, and after them some that have no searched position yet."""
        arrays = {name: np.concatenate([getattr(self, name), getattr(new, name)]) for name in ROWS}
        return OpenGames(**arrays, played=self.played)


class Actor:
    """Advances one job's games."""

    def __init__(
        self, game: Game, selfplay: SelfPlay, games: OpenGames | None, rng: Rng, iteration: int = 1
    ) -> None:
        self.game = game
        self.selfplay = selfplay
        self.rng = rng
        self.config = selfplay.config
        count = self.config.selfplay.games_in(iteration)
        self.games = games or self._new_games(count)
        if count > len(self.games.states):
            self.games = self.games.beside(self._new_games(count - len(self.games.states)))
        self.counts = Counter[str]()
        self._ids = np.arange(len(self.games.states))
        """Tells the games apart. One that replaces a finished game gets the next number."""
        self._turns = [self.games.played] if self.games.played else []
        self._ends: dict[int, tuple[Array, float]] = {}

    def play(self, search: Search, iteration: int, progress: float) -> list[Trajectory]:
        """Make `selfplay.moves` moves in every game, and more until one has ended."""
        moves = 0
        while moves < self.config.selfplay.moves or not self._ends:
            games = self.games
            turn = Turn(self.game, games.states.copy(), games.plies, progress, search, self.rng)
            self._move(turn)
            moves += 1
        return self._hand_over(iteration)

    def _move(self, turn: Turn) -> None:
        games = self.games
        selfplay = self.selfplay
        count = len(turn.states)
        movers, legal, _ = self.game.survey(games.states)
        simulations = checks.budgets(selfplay.simulations(turn), count, selfplay, "simulations")
        searched = turn.search.run(games.states, simulations, self.rng)
        actions = checks.legal_actions(selfplay.move(turn, searched), legal, selfplay, "move")
        resigning = require_array(selfplay.resign(turn, searched), (count,), selfplay, "resign")
        record = Samples(
            game=self._ids.copy(),
            ply=games.plies.astype(np.int16),
            opening=games.openings,
            states=games.states[:, : self.game.stored_length],
            mover=movers,
            action=actions.astype(np.int16),
            search_value=searched.values,
            **policy_columns(searched.policy_actions, searched.policy),
        )
        record.update(checks.columns(selfplay.record(turn, searched), count, selfplay, "record"))
        self._turns.append(record)
        self.counts["moves"] += count

        games.states = self.game.step_batch(games.states, actions)
        games.plies = games.plies + 1
        results = self._results(movers, resigning.astype(bool))
        if len(ended := np.flatnonzero(~np.isnan(results))):
            self._replace(ended, results)

    def _results(self, movers: Array, resigning: Array) -> Array:
        """Return each game's result for the first player, or NaN if it goes on."""
        games = self.games
        results = self.game.survey(games.states).result
        results[np.isnan(results) & (games.plies >= self.game.drawn_after)] = 0
        if self.config.search.forced_moves:  # a board that nobody can win has nothing to teach
            results[self.game.tactics(games.states).result == 0] = 0
        for row in np.flatnonzero(resigning & np.isnan(results) & (games.resigners == NOBODY)):
            if self.rng.random() < self.config.selfplay.resign_check:
                games.resigners[row] = movers[row]
            else:
                results[row] = 1 if movers[row] else -1
                self.counts["resigned"] += 1
        return results

    def _replace(self, rows: Array, results: Array) -> None:
        """Note how the games in `rows` ended, and start new ones in their place."""
        games = self.games
        new = self._new_games(len(rows))
        for row in rows.tolist():
            self._ends[int(self._ids[row])] = games.states[row].copy(), float(results[row])
            self.counts["plies"] += int(games.plies[row])
            if games.resigners[row] != NOBODY:
                resigner_lost = results[row] == (1 if games.resigners[row] else -1)
                self.counts["true_resignations" if resigner_lost else "false_resignations"] += 1
        self._ids[rows] = self._ids.max() + 1 + np.arange(len(rows))
        games.openings = games.openings.copy()  # the turns so far refer to the old array
        games.states[rows], games.plies[rows] = new.states, new.plies
        games.openings[rows], games.resigners[rows] = new.openings, new.resigners

    def _new_games(self, count: int) -> OpenGames:
        """Begin with short random openings, so that the network meets positions it would avoid."""
        game, most = self.game, self.config.selfplay.opening_plies
        chosen = self.selfplay.start(game, count, self.rng)
        states = checks.open_states(chosen, game, count, self.selfplay, "start")
        fresh = (states == game.start()).all(axis=1)
        opened = random_positions(game, self.rng.integers(0, most + 1, count) * fresh, self.rng)
        states[fresh] = opened.states[fresh]
        openings = join_rows([opened.history, np.empty((0, most), np.int16)], -1)
        return OpenGames(states, opened.plies, openings, np.full(count, NOBODY, np.int8), Samples())

    def _hand_over(self, iteration: int) -> list[Trajectory]:
        """Cut the finished games out of the turns, and leave the others' positions in `games`."""
        played = Samples.join(self._turns)
        played = played.take(np.argsort(played["game"], kind="stable"))
        trajectories = []
        for number, (final_state, result) in self._ends.items():
            samples = played.take(slice(*np.searchsorted(played["game"], [number, number + 1])))
            returns = np.array([result, -result], np.float32)
            if self.game.has_returns:
                returns = self.game.returns_batch(final_state[None])[0]
            samples["outcome"] = returns[samples["mover"]]
            trajectories.append(Trajectory(self.game, samples, final_state, returns, iteration))
        row_of = np.full(self._ids.max() + 1, -1)
        row_of[self._ids] = np.arange(len(self._ids))
        played["game"] = row_of[played["game"]]
        self.games.played = played.take(played["game"] >= 0)
        return trajectories
