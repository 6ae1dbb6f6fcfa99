# Shared by `azero train` and `azero bench`. Later entries win, and the command line wins over all.
defaults:
  - game: in_a_row
  - search: gumbel
  - gate: sequential
  - learner: alphazero
  - experiment: tictactoe
  - optional experiment_learner: ${experiment}_${learner}
  - recipe: default
