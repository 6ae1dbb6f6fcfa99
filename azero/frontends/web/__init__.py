"""Play on a local web page."""
