"""What runs the network: the runtimes of a CPU, and the server of a simulated GPU."""

import json
from typing import Any

from benchmarks.benchmark import Benchmark, Figures, Row
from benchmarks.markdown import table
from benchmarks.workbench import Workbench

H100_FLOPS = 989e12
"""NVIDIA's figure for an H100 SXM, in 16 bits."""
POSITION_FLOPS = 2 * 12 * 81 * 9 * 128 * 128
"""Twelve 3x3 layers of 128 channels on 9x9, with a multiply and an add as two."""
CORES = 16


def convolutions(bench: Workbench) -> dict[str, float]:
    return json.loads(bench.run("python -m benchmarks.programs.convolutions"))


def runtime_texts(figures: Figures) -> dict[str, str]:
    rows = [[name, f"{rate:,.0f}"] for name, rate in figures["convolutions"].items()]
    return {"table": table(["work and runtime", "positions a second"], rows)}


def simulated_device(bench: Workbench) -> dict[str, Any]:
    return json.loads(bench.run("python -m benchmarks.programs.simulated_gpu"))


def gpu_texts(figures: Figures) -> dict[str, str]:
    served = figures["server"]
    cost = served["cpu_seconds_per_evaluation"]
    row = [f"{served['busy_share']:.0%}", f"{served['evaluations_per_second']:,.0f}"]
    header = ["device busy", "evaluations a second", "µs of CPU time for each"]
    fed = CORES / cost
    return {
        "table": table(header, [[*row, f"{1e6 * cost:.0f}"]]),
        "fed": f"{round(fed, -3):,.0f}",
        "share": f"{fed * POSITION_FLOPS / H100_FLOPS:.0%}",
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
    [Row("server", simulated_device)],
    gpu_texts,
)
