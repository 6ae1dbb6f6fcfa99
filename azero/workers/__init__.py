"""Ways to run the same jobs: in this process or over a pool."""
