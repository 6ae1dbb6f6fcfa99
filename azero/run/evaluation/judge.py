"""What happens to the latest player after each iteration: the exam, the probe and the gate."""

import time

import numpy as np

from azero.agents.baselines import baselines_for
from azero.agents.factory import AgentFactory, searcher_of
from azero.agents.settings import NO_AIDS, PlayerSettings, fitted_rules
from azero.arena.gate import TIEBREAK_PAIRS, Decision, NetworkTrials, Side, decide, evaluations_for
from azero.arena.gauntlet import Gauntlet
from azero.base.arrays import stream
from azero.base.errors import InputError
from azero.config.settings import RunSettings
from azero.games.cost import cost_of
from azero.games.positions import random_positions
from azero.learners.learner import has_own_player
from azero.net.checkpoint import Checkpoint
from azero.run.evaluation.effort import closing_effort, length_factor
from azero.run.evaluation.probe import probe
from azero.run.state import State
from azero.run.tracking.metrics import Row
from azero.search.settings import PlayRules
from azero.workers.workers import Workers

NOT_DUE = "not due"
_WARM_UP_PLIES = 8


class Judge:
    """Measures the latest player, and promotes it. Nothing it finds becomes a training target."""

    def __init__(self, config: RunSettings, workers: Workers) -> None:
        players = PlayerSettings(
            game=config.game,
            net=config.net,
            learner=config.learner,
            search=config.judging_search(),
            device=config.device,
        )
        self.factory = judged = AgentFactory([], players, config.boards)
        """Makes players for all of the run's boards."""
        if config.judged_boards() != config.boards:
            judged = AgentFactory([], players, config.judged_boards())
        gauntlet = Gauntlet(judged, workers)
        self.config, self.gauntlet = config, gauntlet
        for text in config.probe.opponents:
            spec = gauntlet.spec(text)
            if spec.checkpoint:
                spec.checkpoint.require(text, config.game, config.net)
            for game in gauntlet.games:
                gauntlet.factory.agent(spec, game)
                if text == "minimax" and not game.solvable:
                    raise InputError(f"probe.opponents: {game.board} is too large for minimax.")
        waits = config.budget.until_perfect
        self.can_prove = waits and all(game in gauntlet.exams for game in gauntlet.games)
        """Whether `budget.until_perfect` is on and can be checked on every position."""

    def describe(self, state: State, simulations: int, rules: PlayRules | None = None) -> str:
        """Name the simulations and the aids of the run's player, by default those of the gate."""
        rules = fitted_rules(rules or self.factory.settings.search, state.latest)
        game = self.factory.games[0]
        return searcher_of(self.config.learner).describe(rules, self._searched(simulations), game)

    def _searched(self, simulations: int) -> int:
        return 0 if has_own_player(self.config.learner) else simulations

    def warm_up(self) -> None:
        """Compile and load, in this process, what the probe and the gate will need."""
        texts = list(self.config.probe.opponents) if self.config.probe.every else []
        if self.config.gate.enabled:
            usual = baselines_for(self.gauntlet.games[0])  # a shallow minimax has the same kernels
            texts += ["minimax:2" if text == "minimax" else text for text in usual]
        if texts and not has_own_player(self.config.learner):
            texts.append("untrained:2")
        rng = stream("warm up")
        for game in self.gauntlet.games:
            sample = random_positions(game, np.full(2, _WARM_UP_PLIES), rng)
            if game.has_chance:  # no player is ever asked where the dice decide
                sample = random_positions(game, np.arange(_WARM_UP_PLIES), rng)
                sample = sample[~game.by_chance(sample.states)]
            for spec in map(self.gauntlet.spec, texts):
                if spec.kind != "engine" and len(sample):
                    agent = self.gauntlet.factory.agent(spec, game)
                    agent.act(game, sample.states, rng, sample.history)
                    agent.close()

    def assess(self, state: State) -> Row:
        """Return the measurements that are due. A promotion changes `state`."""
        progress = state.progress
        row = Row()
        if self.can_prove:
            alone = self.gauntlet.factory.playing(state.latest, 0)
            row["exam/mistake_rate"] = self.gauntlet.mistake_rate(alone)
        flawless = row.get("exam/mistake_rate") == 0
        last = progress.spent(self.config) >= 1
        if not self.config.gate.enabled:
            row |= self._record(state, Decision(True, "the gate is off"), flawless)
            state.best_baselines = {}
        elif last or flawless or self._gate_is_due(state):
            decision, simulations = self._gate(state, last)
            row |= self._record(state, decision, flawless)
            row["gate/search"] = self.describe(state, simulations)
        else:
            row["gate/verdict"] = NOT_DUE
        every = self.config.probe.every
        last = progress.spent(self.config) >= 1  # the gate may have found it perfect
        if every and (last or progress.iteration == 1 or progress.iteration % every == 0):
            row |= probe(state, self.gauntlet, last)
            row["probe/search"] = self.describe(state, self.config.probe.simulations, NO_AIDS)
        return row | {"gate/best_iteration": progress.best_iteration}

    def _gate_is_due(self, state: State) -> bool:
        """Meet if this gate and the closing one fit in the gate's share of the run so far."""
        gate, progress = self.config.gate, state.progress
        if gate.every:
            return progress.iteration % gate.every == 0
        seconds = progress.gate_seconds + 2 * progress.last_gate_seconds
        if self.config.budget.minutes and seconds > gate.share * progress.seconds:
            return False  # only a timed run may read the clock
        cost = progress.last_gate_evaluations or self._first_gate_cost(state)
        return progress.gate_evaluations + cost <= gate.share * progress.evaluations

    def _first_gate_cost(self, state: State) -> int:
        """Guess: both meet two baselines on each board, in games half as long as random ones."""
        per_game = sum(max(8, int(cost_of(game).plies) // 2) for game in self.gauntlet.games)
        per_game = int(per_game * length_factor(state, self.gauntlet.games[0]))
        moves = 4 * 2 * self.config.gate.baseline_pairs * per_game
        return evaluations_for(moves, self._searched(self.config.gate.simulations))

    def _gate(self, state: State, last: bool) -> tuple[Decision, int]:
        """Also return its simulations. Only the last gate may have to be smaller than usual."""
        progress = state.progress
        began = time.perf_counter()
        gate, tiebreak_pairs = self.config.gate, TIEBREAK_PAIRS
        if last and not gate.every:
            effort = closing_effort(state, self.gauntlet.games)
            gate, tiebreak_pairs = effort.gate, effort.tiebreak_pairs
        usual = gate == self.config.gate  # only then do its games compare with other gates'
        networks: dict[Side, Checkpoint] = {"candidate": state.latest, "best": state.best}
        known = state.best_baselines if usual else {}
        seed = self.config.seed
        trials = NetworkTrials(gate, self.gauntlet, networks, known, seed, tiebreak_pairs)
        decision = decide(gate, trials)
        winner: Side = "candidate" if decision.promoted else "best"
        state.best_baselines = trials.baselines(winner) if usual else {}
        progress.last_gate_evaluations = trials.evaluations
        progress.last_gate_seconds = time.perf_counter() - began
        progress.gate_evaluations += progress.last_gate_evaluations
        progress.gate_seconds += progress.last_gate_seconds
        return decision, gate.simulations

    def _record(self, state: State, decision: Decision, flawless: bool) -> Row:
        if decision.promoted:
            state.best_weights = state.latest_weights
            state.progress.best_iteration = state.progress.iteration
            state.progress.perfect = flawless
        return {
            "gate/verdict": "promoted" if decision.promoted else "refused",
            "gate/reason": decision.reason,
            "gate/promoted": int(decision.promoted),
            **{f"gate/{key}": score for key, score in decision.scores.items()},
        }
