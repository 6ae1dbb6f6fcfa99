"""A sweep's page: all its jobs at a glance, written again while they run."""

import contextlib
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from azero.base.errors import AzeroError, InputError
from azero.base.files import FileKind, write_atomically
from azero.reports.page import Curve, Line, LineChart, Pace, colour, render
from azero.reports.run_page import strength_curve
from azero.reports.selfplay_games import games_on
from azero.run.folder import PAGE
from azero.run.sweep_folder import job_folders, without_seed
from azero.run.tracking import console, wording
from azero.run.tracking.metrics import RunData

SWEEP_PAGE = FileKind("a sweep's page", rb"<title>Sweep .* \xc2\xb7 azero</title>")
_SHARE = 0.005
"""Of one core's time, at most so much goes to the page."""
_LOOK_EVERY = 0.5
_MOST_CURVES = 60
_METRICS = {"probe/score": "Score against the probe's opponents", "loss/total": "Loss"}


@dataclass
class SweptRun:
    """What is known of one job. Its folder is read again only when its page has changed."""

    name: str
    folder: Path
    budget: Mapping[str, Any] = field(default_factory=dict)
    """The limits that this start gives it, by key. They replace those that its folder holds."""
    written: float = 0.0
    run: RunData | None = None
    games: list[dict[str, Any]] = field(default_factory=list)

    def look(self) -> None:
        """Catch up with its folder."""
        with contextlib.suppress(OSError, InputError, ValueError):  # not begun, or damaged
            written = (self.folder / PAGE).stat().st_mtime
            if written != self.written:
                run = RunData.read(self.folder)
                self.run = replace(run, settings={**run.settings, **self.budget})
                self.games = games_on((self.folder / PAGE).read_text("utf-8"))
                self.written = written


class SweepPage:
    """While it is open, a thread keeps the page up to date. It reads the jobs' files."""

    def __init__(self, folder: Path, jobs: Sequence[SweptRun], compare: str) -> None:
        """`compare` is the command that ranks the jobs. Those of earlier commands are added."""
        self._folder, self._compare = folder, compare
        its_folders = {job.folder for job in jobs}
        others = [place for place in job_folders(folder) if place not in its_folders]
        earlier = [place for place in others if place.exists()]
        self._jobs = [*(SweptRun(place.name, place) for place in earlier), *jobs]
        self._began = time.time()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    @property
    def path(self) -> Path:
        """Where it is written. It gives way to any other page, such as a report's."""
        usual = self._folder / PAGE
        return usual if SWEEP_PAGE.may_replace(usual) else usual.with_name("sweep.html")

    def __enter__(self) -> Self:
        self._write(live=True)
        console.say(f"The sweep's page: {self.path}")
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._thread.join()
        with contextlib.suppress(AzeroError):  # this must not hide what stopped the sweep
            self._write(live=False)

    def _follow(self) -> None:
        pace = Pace(_SHARE, time.thread_time)
        while not self._closed.wait(_LOOK_EVERY):
            if pace.due:
                with pace.charged(), contextlib.suppress(AzeroError):  # jobs name a full disk
                    self._write(live=True)

    def _write(self, live: bool) -> None:
        for job in self._jobs:
            job.look()
        rows = [self._row(job, live) for job in self._jobs]
        newest = max(self._jobs, key=lambda job: job.written)
        page = render(
            "sweep.html",
            name=self._folder.resolve().name,
            live=live,
            rows=rows,
            spent=sum(row["spent"] for row in rows) / len(rows),
            finished=sum(row["status"] == "finished" for row in rows),
            charts=list(self._charts()),
            compare=self._compare,
            newest=newest.name,
            games=newest.games,
        )
        SWEEP_PAGE.guard(self.path, "run_dir")
        write_atomically(self.path, page)

    def _row(self, job: SweptRun, live: bool) -> dict[str, Any]:
        run = job.run or RunData(job.folder, {}, [])
        if run.rows and run.finished and run.summary:
            status = "finished"
        elif live and job.written >= self._began:
            status = "begun"
        else:
            status = "unfinished" if run.rows else "not begun"
        rated = run.last_row_with("strength/elo") or run.last_row_with("strength/return")
        return {
            "name": job.name,
            "link": self._link(job) if job.run else None,
            "status": status,
            "spent": run.spent if run.rows else 0.0,
            "last": run.rows[-1] if run.rows else None,
            "strength": wording.strength_of(rated),
            "gate": run.last_row_with("gate/reason"),
        }

    def _link(self, job: SweptRun) -> str:
        page = job.folder / PAGE
        if page.is_relative_to(self._folder):
            return quote(page.relative_to(self._folder).as_posix())
        return page.absolute().as_uri()

    def _charts(self) -> Iterator[LineChart]:
        """Draw a line for each job. Those that differ only in their seed share a colour."""
        groups = list(dict.fromkeys(without_seed(job.name) for job in self._jobs))
        begun = sorted((job for job in self._jobs if job.run), key=lambda job: -job.written)
        lines: dict[str, list[Line]] = {}
        for job in sorted(begun[:_MOST_CURVES], key=self._jobs.index):
            assert job.run
            group = without_seed(job.name)
            for title, curve in _curves(job.run):
                lines.setdefault(title, []).append(Line(group, colour(groups.index(group)), curve))
        for title, curves in lines.items():
            yield LineChart(title, curves, "seconds", "")


def _curves(run: RunData) -> Iterator[tuple[str, Curve]]:
    if strength := strength_curve(run, "time/seconds"):
        yield strength
    for key, title in _METRICS.items():
        curve = Curve(*run.series(key, "time/seconds"))
        if len(curve.x):
            yield title, curve
