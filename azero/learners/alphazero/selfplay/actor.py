"""An actor plays many games in lockstep. A SelfPlay makes its choices."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array, Rng, join_rows
from azero.base.parts import require, require_array
from azero.games.abilities import is_cut_off
from azero.games.game import Game
from azero.games.positions import random_positions
from azero.games.trajectory import BLUNDER, LEARNER, Samples, policy_columns
from azero.learners.alphazero import checks
from azero.learners.alphazero.selfplay import blunders
from azero.learners.alphazero.selfplay.choices import SelfPlay, Turn
from azero.learners.alphazero.selfplay.detours import with_detours
from azero.learners.alphazero.selfplay.open_games import FORBIDDEN, NOBODY, OpenGames, first_id
from azero.learners.alphazero.selfplay.segments import segment_starts
from azero.search.game_model import GameModel
from azero.search.kept import KeptTrees
from azero.search.search import Search


class End(NamedTuple):
    """How a game has ended, or a segment of one. The `result` is the first player's."""

    state: Array
    result: float
    id: int
    seats: Array
    plies: int
    cut_off: bool = False
    """Whether its values should count on more to come."""
    goes_on: bool = False


class Actor:
    """Advances one job's games."""

    def __init__(
        self,
        game: Game,
        selfplay: SelfPlay,
        opponents: Mapping[int, Agent],
        games: OpenGames | None,
        rng: Rng,
        iteration: int,
        job: int,
    ) -> None:
        self.game = game
        self.selfplay = selfplay
        self.opponents = opponents
        self.rng = rng
        self.config = selfplay.config
        self._next_id = first_id(iteration, job)
        count = self.config.selfplay.games_in(iteration)
        self.games = games or self._new_games(count)
        if count > len(self.games.states):
            self.games = self.games.beside(self._new_games(count - len(self.games.states)))
        self.counts = Counter[str]()
        self._turns: list[Samples] = []
        self._opponents_turns: list[Samples] = []
        self._ends: list[End] = []
        self._kept = KeptTrees(2 * game.seats, every_seat=True)

    def play(self, search: Search, progress: float) -> tuple[Samples, list[End]]:
        """Make `selfplay.moves` moves in every game, and more until one, or a segment, has ended.

        Return the positions in which they were made, and the games that ended.
        """
        moves = 0
        while moves < self.config.selfplay.moves or not (self._ends and self._turns):
            self._move(search, progress)
            moves += 1
        for turn in self._opponents_turns:  # what a plug-in records is 0 there
            for name, shape in self._turns[0].layout.items():
                turn[name] = np.zeros((turn.size, *shape), self._turns[0][name].dtype)
        return Samples.join(self._turns + self._opponents_turns), self._ends

    def _move(self, search: Search, progress: float) -> None:
        games = self.games
        movers, legal, _ = self.game.listing(games.states)
        players = self._players(games.states, games.seats)
        actions = np.empty(len(players), np.int64)
        resigning = np.zeros(len(players), np.bool_)
        for rows, its_search in self._searches(search, np.flatnonzero(players == LEARNER)):
            columns = games.states[rows], games.plies[rows], games.ids[rows], games.seats[rows]
            turn = Turn(self.game, *columns, progress, its_search, self.rng)
            actions[rows], resigning[rows] = self._learners_move(turn, rows, legal[rows], movers)
        for number in np.unique(players[players != LEARNER]).tolist():
            rows = np.flatnonzero(players == number)
            actions[rows] = self._opponents_move(self.opponents[number], rows, movers)
        self.counts["moves"] += len(actions)

        games.states = self.game.step_batch(games.states, actions)
        games.plies = games.plies + 1
        results = self._results(movers, resigning)
        if self.config.selfplay.segment:
            self._end_segments(np.isnan(results))
        if len(ended := np.flatnonzero(~np.isnan(results))):
            self._replace(ended, results)

    def _players(self, states: Array, seats: Array) -> Array:
        """Return who moves in each state. The learner's search rolls all dice."""
        if not self.opponents:
            return np.full(len(states), LEARNER)
        survey = self.game.survey(states)
        players = seats[np.arange(len(states)), survey.player]
        return np.where(survey.open & ~self.game.by_chance(states), players, LEARNER)

    def _searches(self, search: Search, rows: Array) -> list[tuple[Array, Search]]:
        """Group the games in which the learner moves by the search that they need."""
        if not (self.selfplay.foresees_opponents and self.opponents):
            return [(rows, search)] if len(rows) else []
        model = search.model
        assert isinstance(model, GameModel)
        groups = []
        for seats in np.unique(self.games.seats[rows], axis=0):
            alike = rows[(self.games.seats[rows] == seats).all(axis=1)]
            groups.append((alike, search.on(model.facing(partial(self._with_replies, seats)))))
        return groups

    def _with_replies(self, seats: Array, states: Array) -> Array:
        """Play the opponents' moves, until the learner or the dice have the turn."""
        all_seats = np.broadcast_to(seats, (len(states), len(seats)))
        while (players := self._players(states, all_seats)).any():
            for number in np.unique(players[players != LEARNER]).tolist():
                rows = players == number
                actions = self.opponents[number].act(self.game, states[rows], self.rng)
                states[rows] = self.game.step_batch(states[rows], actions)
        return states

    def _learners_move(
        self, turn: Turn, rows: Array, legal: Array, movers: Array
    ) -> tuple[Array, Array]:
        """Search and record. Return the actions, and where the learner would resign."""
        selfplay = self.selfplay
        count = len(rows)
        simulations = checks.budgets(selfplay.simulations(turn), count, selfplay, "simulations")
        states = self.games.states[rows]
        keeps_tree = self.config.search.keep_tree
        kept = self._kept.recall(states) if keeps_tree else ()
        searched = turn.search.run(states, simulations, self.rng, kept=kept)
        actions = checks.legal_actions(selfplay.move(turn, searched), legal, selfplay, "move")
        resigning = require_array(selfplay.resign(turn, searched), (count,), selfplay, "resign")
        marks = {}
        if self.config.selfplay.blunder_games:
            marks[BLUNDER] = blunders.due(self.config.selfplay, turn, movers[rows])
            actions = np.where(marks[BLUNDER], blunders.least_liked(searched), actions)
        if share := self.config.selfplay.detours:
            chosen = actions
            actions = with_detours(chosen, legal, turn, share, self.config.seed)
            marks[BLUNDER] = actions != chosen
        if keeps_tree:
            self._kept.remember(searched, actions)
        record = self._record(rows, actions, movers)
        record.update(marks)
        record.update(policy_columns(searched.policy_actions, searched.policy))
        record["search_value"] = searched.values
        record.update(checks.columns(selfplay.record(turn, searched), count, selfplay, "record"))
        self._turns.append(record)
        return actions, resigning.astype(bool)

    def _opponents_move(self, opponent: Agent, rows: Array, movers: Array) -> Array:
        """Record its move as the policy. It gives no value."""
        actions = opponent.act(self.game, self.games.states[rows], self.rng)
        record = self._record(rows, actions, movers)
        record.update(policy_columns(actions[:, None], np.ones((len(rows), 1))))
        record["search_value"] = np.zeros(len(rows), np.float32)
        self._opponents_turns.append(record)
        return actions

    def _record(self, rows: Array, actions: Array, movers: Array) -> Samples:
        games = self.games
        return Samples(
            game=games.ids[rows],
            ply=games.plies[rows].astype(np.int16),
            opening=games.openings[rows],
            states=games.states[rows, : self.game.stored_length],
            mover=movers[rows],
            action=actions.astype(np.int16),
        )

    def _results(self, movers: Array, resigning: Array) -> Array:
        """Return each game's result for the first player, or NaN if it goes on."""
        games = self.games
        results = self.game.listing(games.states).result
        results[np.isnan(results) & (games.plies >= self.game.drawn_after)] = 0
        if self.config.search.forced_moves:  # a board that nobody can win has nothing to teach
            results[self.game.listed_tactics(games.states).result == 0] = 0
        for row in np.flatnonzero(resigning & np.isnan(results) & (games.resigners == NOBODY)):
            if self.rng.random() < self.config.selfplay.resign_check:
                games.resigners[row] = movers[row]
            else:
                results[row] = 1 if movers[row] else -1
                self.counts["resigned"] += 1
        return results

    def _end_segments(self, going: Array) -> None:
        games = self.games
        begins = segment_starts(games.ids, games.plies, self.config.selfplay.segment) == games.plies
        for row in np.flatnonzero(going & begins).tolist():
            self._ends.append(self._end(row, 0.0)._replace(cut_off=True, goes_on=True))

    def _end(self, row: int, result: float) -> End:
        games = self.games
        state = games.states[row].copy()
        return End(state, result, int(games.ids[row]), games.seats[row], int(games.plies[row]))

    def _cut_off(self, states: Array) -> Array:
        """Tell which ended games were only stopped. Without a discount, a limit is a true end."""
        if self.game.discount_factor == 1:
            return np.zeros(len(states), np.bool_)
        return self.game.listing(states).open | is_cut_off(self.game, states)

    def _replace(self, rows: Array, results: Array) -> None:
        """Note how the games in `rows` ended, and start new ones in their place."""
        games = self.games
        cut_offs = self._cut_off(games.states[rows]).tolist()
        for row, cut_off in zip(rows.tolist(), cut_offs, strict=True):
            self._ends.append(self._end(row, float(results[row]))._replace(cut_off=cut_off))
            self.counts["plies"] += int(games.plies[row])
            if games.resigners[row] not in (NOBODY, FORBIDDEN):
                resigner_lost = results[row] == (1 if games.resigners[row] else -1)
                self.counts["true_resignations" if resigner_lost else "false_resignations"] += 1
        games.replace(rows, self._new_games(len(rows)))

    def _new_games(self, count: int) -> OpenGames:
        """Begin with short random openings, so that the network meets positions it would avoid."""
        game, most = self.game, self.config.selfplay.opening_plies
        chosen = self.selfplay.start(game, count, self.rng)
        states = checks.open_states(chosen, game, count, self.selfplay, "start")
        fresh = (states == game.start()).all(axis=1)
        resigners = np.full(count, NOBODY, np.int8)
        if share := self.config.selfplay.endgames:
            endgames = fresh & (self.rng.random(count) < share)
            states[endgames] = game.endgames(int(endgames.sum()), self.rng)
            resigners[endgames] = FORBIDDEN
            fresh &= ~endgames
        opened = random_positions(game, self.rng.integers(0, most + 1, count) * fresh, self.rng)
        states[fresh] = opened.states[fresh]
        openings = join_rows([opened.history, np.empty((0, most), np.int16)], -1)
        ids = self._next_id + np.arange(count)
        self._next_id += count
        seats = self._new_seats(count)
        unknown = states[:0, : game.stored_length]
        return OpenGames(states, opened.plies, openings, resigners, ids, seats, unknown)

    def _new_seats(self, count: int) -> Array:
        selfplay = self.selfplay
        answer = selfplay.seats(self.game, count, self.rng)
        seats = require_array(answer, (count, self.game.seats), selfplay, "seats")
        for number in sorted(set(seats.ravel().tolist()) - {LEARNER, *self.opponents}):
            promise = f"return 0, or a number that `opponents` has given, and not {number}"
            require(False, selfplay, "seats", promise)
        learns = (seats == LEARNER).any(axis=1).all()
        require(learns, selfplay, "seats", "give the learner, 0, a seat in every game")
        return seats.astype(np.int64)
