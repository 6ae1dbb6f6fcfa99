"""The pictures and tables of docs/how-it-works.md."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from azero.base.arrays import Array
from azero.search.node import Node
from benchmarks.benchmark import Benchmark, Row
from benchmarks.tables.worked_search import NOTATION, POSITION, search, tables

BLUE, RED, GREY, PALE = "#0072b2", "#d55e00", "#58626c", "#eaf3f9"
CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
Point = tuple[float, float]


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """Return a blank picture whose coordinates are inches."""
    figure = Figure((width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.axis("off")
    return figure, axes


def box(axes: Axes, at: Point, title: str, text: str, width: float = 2.5) -> None:
    """Draw a titled box, one inch high, around a point."""
    x, y = at
    shape = "round,pad=0,rounding_size=0.08"
    axes.add_patch(FancyBboxPatch((x - width / 2, y - 0.5), width, 1, shape, fc=PALE, ec=BLUE))
    axes.text(x, y + 0.27, title, size=11, weight="bold", **CENTRED)
    axes.text(x, y - 0.14, text, size=9, **CENTRED)


def arrow(axes: Axes, start: Point, end: Point, width: float = 1.3) -> None:
    """Join two points."""
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": GREY, "lw": width})


def grid(axes: Axes, at: Point, cells: list[str], side: float, marked: int | None = None) -> None:
    """Draw nine cells around a point."""
    step = side / 3
    for index, text in enumerate(cells):
        x, y = at[0] + (index % 3 - 1) * step, at[1] - (index // 3 - 1) * step
        fill = "#fff3cd" if index == marked else "white"
        axes.add_patch(Rectangle((x - step / 2, y - step / 2), step, step, fc=fill, ec="#b8c0c8"))
        ink = {"X": BLUE, "O": RED}.get(text, GREY)
        axes.text(x, y, text.strip("."), color=ink, size=40 * step, weight="bold", **CENTRED)


def draw_loop() -> Figure:
    """Draw the way from a network to a better one."""
    figure, axes = canvas(8, 3.4)
    box(axes, (1.5, 2.7), "Network", "guesses good moves,\nand who will win")
    box(axes, (6.5, 2.7), "Self-play", "searches before every move,\nand so plays better")
    box(axes, (6.5, 0.7), "Replay buffer", "keeps the positions\nof recent games")
    box(axes, (1.5, 0.7), "Training", "moves the guesses towards\nwhat the search found")
    for start, end in [((2.8, 2.7), (5.2, 2.7)), ((5.2, 0.7), (2.8, 0.7))]:
        arrow(axes, start, end)
    for start, end in [((6.5, 2.15), (6.5, 1.25)), ((1.5, 1.25), (1.5, 2.15))]:
        arrow(axes, start, end)
    axes.text(4, 2.9, "priors P and values v", size=9, **CENTRED)
    axes.text(4, 0.9, "batches of positions", size=9, **CENTRED)
    axes.text(6.35, 1.7, "policies π and results z", size=9, ha="right", va="center")
    axes.text(1.65, 1.7, "new weights", size=9, va="center")
    return figure


def draw_tree() -> Figure:
    """Draw the tree of the worked search."""
    figure, axes = canvas(8.6, 6.6)
    root = search("puct").roots[0]
    _draw_node(axes, root, (0.9, 8.6), 6.0, None)
    for level, words in enumerate(["X chooses", "O chooses", "X chooses"]):
        axes.text(0.1, 5.15 - 1.7 * level, words, size=10, color=(BLUE, RED)[level % 2])
    return figure


def _draw_node(axes: Axes, node: Node, span: Point, y: float, last: int | None) -> None:
    """Draw a node in the middle of `span`, and its children below it."""
    x = sum(span) / 2
    grid(axes, (x, y), NOTATION.marks(node.state), 0.72, last)
    if node.proven:
        result = {1: "X has won", 0: "a draw", -1: "O has won"}[round(float(node.estimates[0]))]
        axes.text(x, y - 0.53, result, size=9, weight="bold", **CENTRED)
    tried = [(move, child) for move in node.moves if (child := node.child(move.action))]
    shares = np.cumsum([0, *(_leaves(child) for _, child in tried)]) / _leaves(node)
    edges = span[0] + (span[1] - span[0]) * shares
    for (move, child), left, right in zip(tried, edges, edges[1:], strict=False):
        below = (left + right) / 2
        arrow(axes, (x, y - 0.38), (below, y - 1.32), 0.6 + 0.6 * move.visits)
        words = f"{NOTATION.names[move.action]}: P = {move.prior:.2f}\n"
        words += f"N = {move.visits}, Q = {move.value:z.2f}"
        backing = {"fc": "white", "ec": "none", "pad": 1.5}
        axes.text(0.3 * x + 0.7 * below, y - 0.87, words, size=8.5, bbox=backing, **CENTRED)
        _draw_node(axes, child, (left, right), y - 1.7, int(move.action))


def _leaves(node: Node) -> int:
    children = [node.child(action) for action in node.moves.action]
    return sum(_leaves(child) for child in children if child) or 1


def draw_network() -> Figure:
    """Draw the network, from the planes of the worked position to its two answers."""
    figure, axes = canvas(9.4, 3.5)
    state: Array = NOTATION.read(POSITION).states[0]
    own, other = NOTATION.game.encode(state)[:2]
    for y, plane, name in [(2.6, own, "my stones"), (1.4, other, "their stones")]:
        grid(axes, (0.75, y), [str(int(cell)) for cell in plane.ravel()], 0.78)
        axes.text(0.75, y + 0.53, name, size=9, **CENTRED)
    axes.text(0.75, 0.65, "and further\nplanes", size=9, color=GREY, **CENTRED)
    box(axes, (2.45, 1.9), "Stem", "one 3x3\nconvolution", 1.4)
    box(axes, (4.55, 1.9), "Residual blocks", "two 3x3 convolutions,\nadded to their input", 1.9)
    box(axes, (7.05, 2.7), "Policy head", "a 1x1 convolution:\na logit for each cell", 1.9)
    box(axes, (7.05, 1.1), "Value head", "pools all cells,\nthen two layers", 1.9)
    axes.text(4.55, 1.2, "repeated net.blocks times", size=9, color=GREY, **CENTRED)
    arrow(axes, (1.25, 1.9), (1.7, 1.9))
    arrow(axes, (3.2, 1.9), (3.55, 1.9))
    for y, answer in [(2.7, "priors P"), (1.1, "value v")]:
        arrow(axes, (5.55, 1.9), (6.05, y))
        arrow(axes, (8.05, y), (8.45, y))
        axes.text(8.5, y, answer, size=11, weight="bold", va="center")
    return figure


HOW_IT_WORKS = Benchmark(
    "how_it_works",
    "the worked search, and the pictures that explain AlphaZero",
    [Row("tables", lambda bench: tables())],
    lambda figures: dict(figures["tables"]),
    {
        "how-loop": lambda figures: draw_loop(),
        "how-tree": lambda figures: draw_tree(),
        "how-network": lambda figures: draw_network(),
    },
)
