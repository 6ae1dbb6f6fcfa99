"""The supervised warm-up: learn the moves and the results of recorded games."""

import re
from dataclasses import dataclass

import numpy as np

from azero.agents.counting import agreed_count, agreed_result
from azero.base.errors import InputError
from azero.base.files import user_path
from azero.games.hints import Count
from azero.games.records.reader import left_out, read_games
from azero.games.records.record import Record
from azero.games.rules import require_duel
from azero.games.trajectory import Samples, Trajectory, policy_columns
from azero.learners.alphazero.replay.buffer import ReplayBuffer
from azero.learners.alphazero.replay.targets import Targets, make_samples
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.learner import Iteration, Metrics, Setup

MAX_POSITIONS = 5_000_000
_ROUNDING = 1
"""Counts by area and by territory may differ by so much."""


class WarmUpOnRecords:
    """Takes the place of self-play in a run's first iteration. Its samples join no window."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.paths = [user_path(text) for text in setup.config.warmup.records]
        self.names = [path.name for path in self.paths]
        self._records: list[Record] = []

    def read(self) -> list[str]:
        """Read the files. Return a warning for each that has games which cannot be used."""
        warnings = []
        for path in self.paths:
            require_duel(self.setup.games[0], "warmup.records", "Leave it out.")
            records = read_games(path, *self.setup.games)
            usable = [record for record in records if _teaches(record)]
            if not usable:
                raise InputError(
                    f"warmup.records: {path} has no game with both moves and a result. "
                    "Give finished games, such as an arena's games.jsonl."
                )
            warnings += left_out(path, records)
            if useless := len(records) - len(usable):
                warnings.append(f"{useless:,} games in {path} lack a result or moves to learn.")
            self._records += usable
        if sum(len(record.played) for record in self._records) > MAX_POSITIONS:
            raise InputError(f"warmup.records holds over {MAX_POSITIONS:,} moves. Give fewer.")
        return warnings

    def train(self, trainer: Trainer, targets: Targets, iteration: Iteration) -> Metrics:
        """Draw each position `warmup.epochs` times, on average."""
        buffer = ReplayBuffer(self.setup.folder, self.setup.config.changed(replay={}))
        trajectories = [_trajectory(record) for record in self._records]
        buffer.window.samples = make_samples(targets, trainer.gradients.further_heads, trajectories)
        counts = {"warmup/games": len(self._records), "warmup/positions": len(buffer)}
        self._records = []
        draws = self.setup.config.warmup.epochs * len(buffer)
        return trainer.fit(buffer, draws, iteration.progress, iteration.rng("train")) | counts


@dataclass(frozen=True)
class _RecordedGame(Trajectory):
    agreed: Count | None

    def final_count(self) -> Count | None:
        return self.agreed


def _teaches(record: Record) -> bool:
    return record.result is not None and len(record.played) > record.told.opening_plies


def _trajectory(record: Record) -> Trajectory:
    """Treat each move after the opening as a search's sure choice, and the result as its value."""
    game = record.game
    states = record.states()
    first = record.told.opening_plies
    played = np.array(record.played, np.int16)
    returns = np.array([1, -1], np.float32) * (agreed_result(record) or 0)
    survey = game.survey(states[first:-1])
    actions = played[first:]
    movers = survey.player
    samples = Samples(
        ply=np.arange(first, len(played), dtype=np.int16),
        opening=np.tile(played[:first], (len(actions), 1)),
        states=states[first:-1],
        mover=movers,
        action=actions,
        search_value=returns[movers],
        outcome=returns[movers],
        **policy_columns(actions[:, None], np.ones((len(actions), 1))),
    )
    legal = survey.moves[np.arange(len(actions)), actions]  # a record may have a laxer ko rule
    count = _count(record, returns[0]) if game.can_be_counted else None
    return _RecordedGame(game, samples.take(legal), states[-1], returns, 1, count)


def _count(record: Record, result: float) -> Count | None:
    """Return a count of the last board that agrees with the record's result, if there is one."""
    if not record.over:
        return None
    strict = record.game.final_count(record.state[None])
    margin = re.match(r"\d+(\.\d+)?", record.told.margin.replace(",", "."))
    if margin and strict.score[0] == result * float(margin[0]):
        return strict
    agreed = agreed_count(record.game, record.state)
    near = not margin or abs(agreed.score - result * float(margin[0])) <= _ROUNDING
    if np.sign(agreed.score) != result or not near:
        return None
    ownership = agreed.owners.reshape(strict.ownership.shape)
    return Count(ownership, np.array([agreed.score], np.float32))
