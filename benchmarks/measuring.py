"""Measure a benchmark's rows, and go on where an earlier command stopped."""

import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks import store
from benchmarks.benchmark import Benchmark, Row
from benchmarks.judges import Data
from benchmarks.workbench import CommandFailedError, Workbench


def measure(benchmark: Benchmark, folder: Path, judges: Sequence[Path]) -> list[str]:
    """Measure the rows that `folder` has not finished. Return the names of those that failed."""
    failed = []
    for row in benchmark.rows:
        title = f"{benchmark.name}, {row.name}"
        finished = folder / "finished" / row.name
        reasons = [reason for judge in row.needs if (reason := judge.missing(judges))]
        if finished.exists() and row.name in store.load(benchmark.name):
            print(f"{title}: measured already, on this code and this CPU.")
        elif reasons:
            print(f"{title}: skipped, as {', and '.join(reasons)}. Its stored result stays.")
        else:
            print(f"{title}:", flush=True)
            try:
                _measure_row(benchmark, row, Workbench(folder, judges))
            except CommandFailedError as error:
                print(f"{title}: failed, as {error}.")
                failed.append(title)
            else:
                finished.parent.mkdir(exist_ok=True)
                finished.touch()
    return failed


def _measure_row(benchmark: Benchmark, row: Row, bench: Workbench) -> None:
    for judge in row.needs:
        if isinstance(judge, Data):
            bench.link(judge)
    conditions = store.conditions()
    began = time.perf_counter()
    figures = row.measure(bench)
    seconds = round(time.perf_counter() - began)
    rows = store.load(benchmark.name)
    rows[row.name] = conditions | {
        "seconds": seconds,
        "commands": bench.commands,
        "figures": figures,
    }
    names = [listed.name for listed in benchmark.rows]
    store.save(benchmark.name, {name: rows[name] for name in names if name in rows})
