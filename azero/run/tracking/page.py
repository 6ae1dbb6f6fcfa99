"""Fill the HTML templates. Everything is escaped, except the figures."""

from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from azero.run.tracking import plots, wording


def render(template: str, **values: Any) -> str:
    """Return one self-contained page."""
    folder = resources.files("azero.run.tracking") / "templates"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (folder / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(svg=_svg, clock=wording.clock)
    return environment.get_template(template).render(values)


def _svg(figure: Figure) -> Markup:
    return Markup(plots.svg(figure))  # Matplotlib has escaped the text inside
