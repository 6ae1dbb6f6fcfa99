"""Write the stored results into the docs, so that no figure there is typed by hand."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from benchmarks import store
from benchmarks.benchmark import Benchmark, Figures
from benchmarks.workbench import ROOT

IMAGES = ROOT / "docs" / "images"
PLACE = re.compile(r"<!--(\w+\.\w+)-->(.*?)<!--/-->", re.S)
"""Where a page shows a text: its benchmark and key, and what stands there now."""


def pages() -> list[Path]:
    """Return all pages that may show a figure."""
    patterns = ("*.md", "docs/**/*.md", "checkpoints/*.md", "benchmarks/*.md")
    return [page for pattern in patterns for page in sorted(ROOT.glob(pattern))]


def unmeasured(benchmark: Benchmark) -> list[str]:
    """Return the rows that have no stored result."""
    stored = store.load(benchmark.name)
    return [row.name for row in benchmark.rows if row.name not in stored]


def figures_of(benchmark: Benchmark) -> Figures:
    return {name: row["figures"] for name, row in store.load(benchmark.name).items()}


def texts_of(benchmark: Benchmark) -> dict[str, str]:
    """Return the benchmark's texts by `NAME.KEY`. Its `table` also says where it comes from."""
    texts = benchmark.texts(figures_of(benchmark))
    if "table" in texts:
        texts["table"] += f"\n\n{_source(benchmark)}"
    return {f"{benchmark.name}.{key}": text for key, text in texts.items()}


def _source(benchmark: Benchmark) -> str:
    commits = defaultdict[str, set[str]](set)
    for row in store.load(benchmark.name).values():
        cores = "1 core" if row["cores"] == 1 else f"{row['cores']} cores"
        commits[f"{cores} of {_plain(row['cpu'])}"].add(row["commit"])
    sources = [f"{machine}, at {', '.join(sorted(at))}" for machine, at in commits.items()]
    link = f"[`{benchmark.name}`](../benchmarks/results/{benchmark.name}.json)"
    return f"<sub>{link}: {'; '.join(sources)}</sub>"


def _plain(cpu: str) -> str:
    return re.sub(r"\((R|TM)\)| Processor| CPU| @", "", cpu)


def filled(page: str, texts: Mapping[str, str]) -> str:
    """Return the page with these texts in their places. One of several lines is a block."""

    def fill(place: re.Match[str]) -> str:
        if place[1] not in texts:
            return place[0]
        text = texts[place[1]]
        gap = "\n\n" if "\n" in text else ""
        return f"<!--{place[1]}-->{gap}{text}{gap}<!--/-->"

    return PLACE.sub(fill, page)


def digest(benchmark: Benchmark) -> str:
    """Return the mark by which a plot names the figures that it was drawn from."""
    return hashlib.sha256(json.dumps(figures_of(benchmark)).encode()).hexdigest()


def publish(benchmark: Benchmark) -> None:
    """Write the benchmark's texts into every page that asks for them, and draw its plots."""
    texts = texts_of(benchmark)
    for page in pages():
        before = page.read_text("utf-8")
        if (after := filled(before, texts)) != before:
            page.write_text(after, "utf-8")
    for name, draw in benchmark.plots.items():
        figure = draw(figures_of(benchmark))
        figure.savefig(IMAGES / f"{name}.png", dpi=130, metadata={"Source": digest(benchmark)})
