"""The network, its checkpoint file, and evaluators that run it on batches of states."""
