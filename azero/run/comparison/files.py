"""Write a report's files. They replace only those of an earlier report."""

from collections.abc import Sequence
from pathlib import Path

from azero.base.errors import InputError, clip, suggest
from azero.base.files import Content, FileKind, csv_text, make_folder, write_together
from azero.run.comparison.report import Report
from azero.run.tracking import plots
from azero.run.tracking.page import render

_PAGE = FileKind("a page of `azero report`", rb"<title>(Runs compared|Scaling figures) \xc2")
_FIGURE = FileKind("a figure of `azero report`", plots.MAKER.encode())
_TABLES = {
    "": FileKind("a report's curves", rb"\A(group,metric,axis,x,|\r\n\Z)"),
    "-runs": FileKind("a report's rows", rb"\Agroup,run,seed,"),
    "-table": FileKind("a report's table", rb"\Agroup,metric,runs,"),
}


def write_page(report: Report, page: Path, kinds: Sequence[str]) -> list[str]:
    """Write the page, its CSV files, and each figure as `kinds`. Say where they are."""
    tables = {end: page.with_name(f"{page.stem}{end}.csv") for end in report.tables}
    pictures = {
        (name, kind): page.with_name(f"{page.stem}-{name}.{kind}")
        for name in report.charts
        for kind in kinds
    }
    _PAGE.guard(page)
    for end, path in tables.items():
        _TABLES[end].guard(path)
    for path in pictures.values():
        _FIGURE.guard(path)
    make_folder(page.parent, "out")

    figures = {name: chart.draw() for name, chart in report.charts.items()}
    files: dict[Path, Content] = {
        path: csv_text(report.tables[end]) for end, path in tables.items()
    }
    files |= {path: plots.picture(figures[name], kind) for (name, kind), path in pictures.items()}
    captioned = {name: (chart.caption, figures[name]) for name, chart in report.charts.items()}
    files[page] = render(
        report.template, **report.values, charts=captioned, warnings=report.warnings
    )
    write_together(files)
    listed = {"Page": [page], "Numbers": tables.values(), "Figures": pictures.values()}
    return [f"{title}: {', '.join(map(str, paths))}" for title, paths in listed.items() if paths]


def write_figure(report: Report, path: Path, name: str | None) -> list[str]:
    """Write one figure, by default the first. Say where it is."""
    name = name or next(iter(report.charts))
    if name not in report.charts:
        raise InputError(
            f"there is no figure {clip(name)}.{suggest(name, report.charts)} "
            f"Choose from {', '.join(report.charts)}."
        )
    _FIGURE.guard(path)
    make_folder(path.parent, "out")
    write_together({path: plots.picture(report.charts[name].draw(), path.suffix[1:].lower())})
    return [f"Figure {name}: {path}"]
