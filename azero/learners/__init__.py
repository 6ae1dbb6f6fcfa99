"""The learning algorithms, one folder each, with its settings and its player."""
