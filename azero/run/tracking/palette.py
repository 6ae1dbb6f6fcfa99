"""The colours of curves, which are the same on pages and in saved figures."""

_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#000000", "#6a2c91", "#8c6d31", "#999999"),
    *("#9ac200", "#8b0a1a"),
)


def colour(index: int) -> str:
    """Return the colour of the `index`-th curve."""
    return _COLOURS[index % len(_COLOURS)]
