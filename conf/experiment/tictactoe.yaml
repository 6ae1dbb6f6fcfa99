# @package _global_
# Tic-tac-toe. It stops by itself once the best network, without search, plays perfectly.
# On two cores, expect that after about a minute.
experiment: tictactoe
boards: [3x3]
budget: {iterations: 300, until_perfect: true}
