"""Run a network quickly on batches of states. Other packages enter by `load.py`."""
