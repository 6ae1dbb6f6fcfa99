"""What a run tells the world: the metrics file, the terminal, its page and W&B."""

from azero.run.tracking.backend import survive_bad_backend

survive_bad_backend()
