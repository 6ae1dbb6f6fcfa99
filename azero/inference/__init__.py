"""Run a network quickly on batches of states. `load.py` is the door to the runtimes."""
