"""Self-play, replay, the trainer, the run folder, and the loop that joins them."""
