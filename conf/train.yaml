# `azero train`. The defaults and their help are declared in azero/training/config.py.
defaults:
  - train_defaults
  - sweepable
  - training_groups
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
