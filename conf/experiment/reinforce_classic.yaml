# The textbook recipe: the likeliest legal move, 1% random moves, plain SGD after each game.
# It explores too little to learn, as docs/results.md shows.
# `learner=reinforce` is the tuned version.
learner: reinforce
game: in_a_row
boards: [3x3]
budget: {iterations: 50}
gate: {enabled: false}  # the recipe has none, and keeps its last network
reinforce:
  games: 500
  games_per_update: 1
  sample: false
  epsilon: 0.01
  optimizer: sgd
  lr: 0.01
  baseline: false
  entropy: 0
