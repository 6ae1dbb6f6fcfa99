"""Ways to run the same tasks: in this process or over a pool."""
