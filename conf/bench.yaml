# `azero bench` takes train's groups and keys. Its own are declared in azero/training/bench.py.
defaults:
  - bench_defaults
  - training_groups
