"""A file for each subject. Each lists its rows, and says how the docs show them."""
