# `azero arena`. The defaults and their help are declared in azero/arena/tournament.py.
defaults:
  - arena_defaults
  - sweepable
  - game: null  # that of the checkpoints in play
  - search: puct
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
