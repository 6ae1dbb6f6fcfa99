"""What runs the network: the runtimes of a CPU, and the server of a simulated GPU."""

import json
from functools import partial
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import table
from benchmarks.workbench import Workbench

H100_FLOPS = 989e12
"""NVIDIA's figure for an H100 SXM, in 16 bits."""
POSITION_FLOPS = 2 * 12 * 81 * 9 * 128 * 128
"""Twelve 3x3 layers of 128 channels on 9x9, with a multiply and an add as two."""
SHARE_OF_PEAK = 0.4
"""What convolutions of this size may reach. It is a guess."""
CORES = 16


def convolutions(bench: Workbench) -> dict[str, float]:
    return json.loads(bench.run("python -m benchmarks.programs.convolutions"))


def runtime_texts(figures: Figures) -> dict[str, str]:
    rows = [[name, f"{rate:,.0f}"] for name, rate in figures["convolutions"].items()]
    return {"table": table(["work and runtime", "positions a second"], rows)}


def simulated_device(work: str, bench: Workbench) -> dict[str, Any]:
    printed = bench.run(f"python -m benchmarks.programs.simulated_gpu {work}")
    return json.loads(printed.splitlines()[-1])


def gpu_texts(figures: Figures) -> dict[str, str]:
    rows = []
    for work, label in ("selfplay", "self-play alone"), ("run", "a whole run"):
        measured = figures[work]
        costs = [f"{measured[part]:.1f}" for part in ("workers_us", "server_us", "main_us")]
        rate, busy = measured["evaluations_per_second"], measured["busy_share"]
        rows.append([label, f"{rate:,.0f}", f"{busy:.0%}", *costs])
    header = ["work", "evaluations a second", "device busy"]
    header += ["µs in the workers", "in the server", "in the main process"]
    alone, run = figures["selfplay"], figures["run"]
    cost = (alone["workers_us"] + alone["server_us"]) / 1e6
    h100 = SHARE_OF_PEAK * H100_FLOPS / POSITION_FLOPS
    return {
        "table": table(header, rows),
        "h100": f"{round(h100, -5):,.0f}",
        "share_of_peak": f"{SHARE_OF_PEAK:.0%}",
        "cores": f"{h100 * cost:.0f}",
        "fed": f"{round(CORES / cost, -4):,.0f}",
        "server": f"{round(1e6 / alone['server_us'], -4):,.0f}",
        "main": f"{round(1e6 / run['main_us'], -4):,.0f}",
    }


RUNTIMES = Benchmark(
    "runtimes",
    "the runtimes of a CPU, in play and in training",
    [Row("convolutions", convolutions)],
    runtime_texts,
)
SIMULATED_GPU = Benchmark(
    "simulated_gpu",
    "the CPU time that feeds a simulated GPU",
    [Row(work, partial(simulated_device, work)) for work in ("selfplay", "run")],
    gpu_texts,
)
