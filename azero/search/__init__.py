"""Batched Monte Carlo tree search on compiled kernels."""
