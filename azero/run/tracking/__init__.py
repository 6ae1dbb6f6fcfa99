"""What a run tells the world: the metrics file, the terminal and W&B."""
