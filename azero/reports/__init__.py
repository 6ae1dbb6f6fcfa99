"""Pages, figures and comparisons of runs."""
