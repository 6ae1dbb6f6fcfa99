# `azero train`. The defaults and their help are declared in azero/training/config.py.
# Later entries win, and the command line wins over all.
defaults:
  - train_defaults
  - sweepable
  - game: in_a_row
  - search: gumbel
  - gate: sequential
  - learner: alphazero
  - experiment: tictactoe
  - optional experiment_learner: ${experiment}_${learner}
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none
