"""Measure a run's networks, and decide which is the best."""
