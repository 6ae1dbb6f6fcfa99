"""The example notebook runs in a real kernel, at a tiny budget."""

import re

import nbformat
from nbclient import NotebookClient

from tests.helpers import EXAMPLES, ROOT, TINY

SHRINK = f"""
import azero, yaml
tiny = {{key: yaml.safe_load(value) for key, value in (o.split("=") for o in {TINY!r})}}
tiny |= {{"workers": 2, "budget.iterations": 2, "budget.until_perfect": False, "gate": "off"}}
azero.train = lambda config, train=azero.train: train(config.changed(**tiny))
"""


def notebook():
    return nbformat.read(EXAMPLES / "look_inside.ipynb", as_version=4)


def test_the_notebook_trains_on_two_workers_plots_and_draws_a_search(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    book = notebook()
    book.cells.insert(0, nbformat.v4.new_code_cell(SHRINK))
    NotebookClient(book, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in book.cells for output in cell.get("outputs", ())]
    assert any("image/png" in data for data in shown)
    assert any("Gradient of the value" in data.get("image/svg+xml", "") for data in shown)
    assert any("100 simulations" in data.get("text/html", "") for data in shown)
    (config,) = tmp_path.glob("runs/*/config.yaml")
    assert "__main__.ThinkEarly" in config.read_text() and "workers: 2" in config.read_text()


def test_the_guide_shows_the_cells_that_train():
    guide = (ROOT / "docs/guides/notebook.md").read_text("utf-8")
    shown = re.findall(r"^```py\n(.*?)\n```", guide, re.S | re.M)
    assert shown and set(shown) <= {cell.source for cell in notebook().cells}
