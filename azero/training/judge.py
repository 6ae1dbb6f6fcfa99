"""What happens to the latest player after each iteration: the exam, the probe and the gate."""

import time

import numpy as np

from azero.arena.gate import Verdict, decide
from azero.arena.panel import Panel
from azero.arena.statistics import elo_of
from azero.arena.trials import NetworkTrials
from azero.base.errors import InputError
from azero.tracking.metrics import Row
from azero.training.config import TrainConfig
from azero.training.state import State

NOT_DUE = "not due"
_PROBE_SEED, _PROBE_PLIES = 0, 2


class Judge:
    """Measures the latest player, and promotes it. Nothing it finds becomes a training target."""

    def __init__(self, config: TrainConfig, panel: Panel) -> None:
        self.config, self.panel = config, panel
        for text in config.probe.opponents:
            spec = panel.spec(text)
            if spec.checkpoint:
                spec.checkpoint.require(text, config.game, config.net)
            for game in panel.games:
                panel.roster.agent(spec, game)
                if text == "minimax" and not game.solvable:
                    raise InputError(f"probe.opponents: {game.board} is too large for minimax.")
        small = config.budget.until_perfect and all(game.solvable for game in panel.games)
        self.can_prove = small and all(exam.complete for exam in panel.exams)
        """Whether `budget.until_perfect` is on and can be checked on every position."""

    def assess(self, state: State) -> Row:
        """Return the measurements that are due. A promotion changes `state`."""
        progress, row = state.progress, Row()
        if self.can_prove:
            alone = self.panel.roster.playing(state.latest, 0)
            row["exam/mistake_rate"] = self.panel.mistake_rate(alone)
        flawless = row.get("exam/mistake_rate") == 0
        last = progress.spent(self.config) >= 1
        if not self.config.gate.enabled:
            row |= self._record(state, Verdict(True, "the gate is off"), flawless)
            state.best_baselines = {}
        elif last or flawless or self._gate_is_due(state):
            row |= self._record(state, self._gate(state), flawless)
        else:
            row["gate/verdict"] = NOT_DUE
        every = self.config.probe.every
        edge = progress.iteration == 1 or progress.spent(self.config) >= 1
        if every and (edge or progress.iteration % every == 0):
            row |= self._probe(state)
        return row | {"gate/best_iteration": progress.best_iteration}

    def _gate_is_due(self, state: State) -> bool:
        """Meet if this gate and the closing one fit in the gate's share of the run so far."""
        gate, progress = self.config.gate, state.progress
        if gate.every:
            return progress.iteration % gate.every == 0
        seconds = progress.gate_seconds + 2 * progress.last_gate_seconds
        if self.config.budget.minutes and seconds > gate.share * progress.seconds:
            return False  # only a timed run may read the clock
        cost = progress.last_gate_work or self._first_gate_work()
        return progress.gate_work + cost <= gate.share * progress.work

    def _first_gate_work(self) -> int:
        """Guess: two players meet two baselines, and make eight moves a game."""
        gate = self.config.gate
        moves = 8 * 2 * gate.baseline_pairs * 4
        simulations = gate.simulations * (self.config.learner == "alphazero")
        return moves * (simulations + 1) * sum(game.board.cells for game in self.panel.games)

    def _gate(self, state: State) -> Verdict:
        progress, began, work = state.progress, time.perf_counter(), self.panel.work
        trials = NetworkTrials(
            self.config.gate,
            self.panel,
            {"candidate": state.latest, "best": state.best},
            state.best_baselines,
            self.config.seed,
        )
        verdict = decide(self.config.gate, trials)
        state.best_baselines = trials.baselines("candidate" if verdict.promoted else "best")
        progress.last_gate_work = self.panel.work - work
        progress.last_gate_seconds = time.perf_counter() - began
        progress.gate_work += progress.last_gate_work
        progress.gate_seconds += progress.last_gate_seconds
        return verdict

    def _record(self, state: State, verdict: Verdict, flawless: bool) -> Row:
        if verdict.promoted:
            state.best_weights = state.latest_weights
            state.progress.best_iteration = state.progress.iteration
            state.progress.perfect = flawless
        return {
            "gate/verdict": "promoted" if verdict.promoted else "refused",
            "gate/reason": verdict.reason,
            "gate/promoted": int(verdict.promoted),
            **{f"gate/{key}": score for key, score in verdict.scores.items()},
        }

    def _probe(self, state: State) -> Row:
        probe = self.config.probe
        agent = self.panel.roster.playing(state.latest, probe.simulations)
        met = self.panel.meet(
            agent, lambda _: probe.opponents, probe.games // 2, _PROBE_PLIES, _PROBE_SEED
        )
        scores = {key: played.scores for key, (_, played) in met.items()}
        row = {f"probe/{key}": float(own.mean()) for key, own in scores.items()}
        for game in self.panel.games:
            own = np.concatenate([scores[f"{game.board}/{spec}"] for spec in probe.opponents])
            row[f"elo/{game.board}"] = elo_of(float(own.mean()), len(own))
        everything = np.concatenate(list(scores.values()))
        score = float(everything.mean())
        return row | {"probe/score": score, "probe/elo": elo_of(score, len(everything))}
