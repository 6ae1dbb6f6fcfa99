# @package _global_
# Othello on 6x6.
defaults:
  - override /game: othello

experiment: othello6
boards: [6x6]
budget: {minutes: 3}
