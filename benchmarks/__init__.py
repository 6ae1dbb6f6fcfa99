"""Every figure that the docs show, and the command that measures them: `python -m benchmarks`."""
