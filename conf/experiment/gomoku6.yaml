# @package _global_
# Four in a row on 6x6, which the first player wins.
experiment: gomoku6
boards: [6x6k4]
budget: {minutes: 1}
probe: {every: 4}
