"""A report, and its files. They replace only those of an earlier report."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from markupsafe import Markup
from matplotlib.figure import Figure

from azero.base.errors import InputError, clip, suggest
from azero.base.files import Content, FileKind, csv_text, make_folder, write_together
from azero.reports import plots
from azero.reports.page import render
from azero.reports.sweep_page import SWEEP_PAGE

T = TypeVar("T")


@dataclass(frozen=True)
class Chart:
    """A figure that is drawn when it is needed."""

    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Report:
    """A page, with its figures and numbers."""

    template: str
    values: Mapping[str, Any]
    """What the template shows beside the charts."""
    charts: Mapping[str, Chart]
    """By a name that fits in a file's."""
    tables: Mapping[str, list[dict[str, Any]]]
    """The rows of each CSV file, by what its name adds to the page's."""
    text: str
    """For the terminal."""
    warnings: list[str]


def choose_figure(figures: Mapping[str, T], name: str) -> T:
    if name not in figures:
        choices = f"Choose from {', '.join(figures)}." if figures else "These runs give none."
        raise InputError(f"there is no figure {clip(name)}.{suggest(name, figures)} {choices}")
    return figures[name]


PICTURES = ("pdf", "svg", "png")
_REPORT_TITLE = rb"<title>(Runs compared|Scaling figures) \xc2"
_PAGE = FileKind("a page of `azero report`", _REPORT_TITLE + b"|" + SWEEP_PAGE.mark)
_FIGURE = FileKind("a figure of `azero report`", plots.MAKER.encode())
_TABLES = {
    "": FileKind("a report's curves", rb"\A(group,metric,axis,x,|\r\n\Z)"),
    "-runs": FileKind("a report's rows", rb"\Agroup,run,seed,"),
    "-table": FileKind("a report's table", rb"\Agroup,metric,runs,"),
}


def guard(out: Path) -> None:
    """Refuse a page or a figure that would replace another kind of file, before any work."""
    (_FIGURE if out.suffix[1:].lower() in PICTURES else _PAGE).guard(out)


def write_page(report: Report, page: Path, kinds: Sequence[str]) -> list[str]:
    """Write the page, its CSV files, and each figure as `kinds`. Say where they are.

    What an earlier report saved beside this page is drawn anew, or removed if it is no part of
    this one.
    """
    tables = {end: page.with_name(f"{page.stem}{end}.csv") for end in _TABLES}
    earlier = _earlier_pictures(page)
    pictures = {figure: path for figure, path in earlier.items() if figure[0] in report.charts}
    for name in report.charts:
        pictures |= {(name, kind): _picture(page, name, kind) for kind in kinds}
    for end in report.tables:
        _TABLES[end].guard(tables[end])
    for path in pictures.values():
        _FIGURE.guard(path)
    make_folder(page.parent, "out")

    figures = {name: chart.draw() for name, chart in report.charts.items()}
    stale = [*earlier.values(), *(p for end, p in tables.items() if _TABLES[end].may_replace(p))]
    files: dict[Path, Content | None] = dict.fromkeys(stale)
    files |= {tables[end]: csv_text(rows) for end, rows in report.tables.items()}
    files |= {path: plots.picture(figures[name], kind) for (name, kind), path in pictures.items()}
    captioned = {  # Matplotlib has escaped the text inside
        name: (chart.caption, Markup(plots.svg(figures[name])))
        for name, chart in report.charts.items()
    }
    values = {**report.values, "charts": captioned, "warnings": report.warnings}
    files[page] = render(report.template, **values)
    write_together(files)
    numbers = [tables[end] for end in report.tables]
    listed = {"Page": [page], "Numbers": numbers, "Figures": list(pictures.values())}
    return [f"{title}: {', '.join(map(str, paths))}" for title, paths in listed.items() if paths]


def _picture(page: Path, name: str, kind: str) -> Path:
    return page.with_name(f"{page.stem}-{name}.{kind}")


def _earlier_pictures(page: Path) -> dict[tuple[str, str], Path]:
    """Find the saved figures of the page that is about to be replaced."""
    text = page.read_text("utf-8", errors="replace") if page.exists() else ""
    names = re.findall(r"<code>figure=([\w-]+)</code>", text)
    paths = {(name, kind): _picture(page, name, kind) for name in names for kind in PICTURES}
    return {k: path for k, path in paths.items() if path.exists() and _FIGURE.may_replace(path)}


def write_figure(report: Report, path: Path, name: str | None) -> list[str]:
    """Write one figure, by default the first. Say where it is."""
    name = name or next(iter(report.charts), "standings")
    chart = choose_figure(report.charts, name)
    make_folder(path.parent, "out")
    write_together({path: plots.picture(chart.draw(), path.suffix[1:].lower())})
    return [f"Figure {name}: {path}"]
