"""Drawn samples become batches, and batches become gradient steps."""
