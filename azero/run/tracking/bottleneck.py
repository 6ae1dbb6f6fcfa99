"""Say which part of a run limits its speed, and what to change."""

from collections.abc import Mapping, Sequence
from typing import Any

from azero.run.tracking.metrics import Row

_FIRST_NOTICE, _GROWTH = 60.0, 4
"""It speaks after so many seconds, and again whenever the run is so many times as old."""
_LONG_WAIT = 0.1
_BUSY_DEVICE = 0.8
_PARTS = ("waiting", "train", "judging")


class Bottleneck:
    """Follows one start of a run."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._rows: list[Row] = []
        self._due = _FIRST_NOTICE

    def after(self, row: Row, last: bool) -> str | None:
        """Return a notice if one is due. It is about the later half of the time so far."""
        if "time/waiting_seconds" not in row:  # this learner does not say how it spends its time
            return None
        if not last or len(self._rows) < 2:  # the last iteration has the closing gate
            self._rows.append(row)
        now = self._rows[-1]["time/seconds"]
        age = now - self._rows[0]["time/seconds"]
        if len(self._rows) < 2 or not (last or age >= self._due):
            return None
        self._due = _GROWTH * age
        recent = [row for row in self._rows if row["time/seconds"] >= now - age / 2]
        return describe(self._rows[-len(recent) - 1 :], self._settings)


def describe(rows: Sequence[Row], settings: Mapping[str, Any]) -> str:
    """Word how the run's own process spent the time after the first of some rows."""
    seconds = rows[-1]["time/seconds"] - rows[0]["time/seconds"]
    waiting, training, judging, inference = (
        sum(row.get(f"time/{part}_seconds", 0.0) for row in rows[1:]) / seconds
        for part in (*_PARTS, "inference")
    )
    rest = max(0.0, 1 - waiting - training - judging)
    shares = (
        f"The run trained for {training:.0%} of the time, waited for games for {waiting:.0%}, "
        f"judged for {judging:.0%} and stored for {rest:.0%}."
    )
    if judging > max(waiting, training, rest):
        gate = "raise gate.every" if settings["gate.every"] else "lower gate.share"
        limit = f"Judging limits it: {gate}, or raise probe.every."
    elif waiting >= (max(training, rest) if settings["workers"] == 1 else _LONG_WAIT):
        limit = _about_selfplay(rows[-1], settings, inference)
    elif training >= rest:
        limit = _about_the_trainer(settings)
    else:
        limit = (
            "Storing, with any callbacks, limits it: raise selfplay.moves, or use a faster disk."
        )
    return f"{shares} {limit}"


def _about_selfplay(row: Row, settings: Mapping[str, Any], inference: float) -> str:
    if inference >= _BUSY_DEVICE:
        return (
            f"The GPU limits it, as self-play alone keeps that {inference:.0%} busy: "
            "add a GPU, or use a smaller network."
        )
    most = settings["selfplay.jobs"] * settings["selfplay.games"]
    if row["selfplay/games_in_progress"] < most and settings["selfplay.first_jobs"]:
        return (
            f"Self-play limits it, and has only reached {row['selfplay/games_in_progress']:,} of "
            f"its {most:,} games: a higher selfplay.growth is quicker, but learns less per sample."
        )
    return (
        "Self-play limits it: give it more cores, with as many workers and selfplay.jobs, "
        "or lower search.simulations."
    )


def _about_the_trainer(settings: Mapping[str, Any]) -> str:
    if settings["device"] == "cpu":
        faster = "With idle cores, raise trainer.processes."
    else:
        faster = "Raise trainer.batch_size, or with more GPUs trainer.processes."
    return (
        f"The trainer limits it. {faster} Or lower trainer.reuse, or raise search.simulations for "
        "fewer and better samples."
    )
