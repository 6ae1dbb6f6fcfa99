# @package _global_
# Connect Four on the standard board, which the first player wins.
defaults:
  - override /game: connect4

experiment: connect4
boards: [7x6k4]
budget: {minutes: 20}
net: {blocks: 3}
search: {simulations: 16, candidates: 7}
selfplay: {opening_plies: 10}
