# Tic-tac-toe. It stops by itself once the best network, without search, plays perfectly.
# docs/results.md says how long that takes.
game: {name: in_a_row}
boards: [3x3]
budget: {iterations: 300, until_perfect: true}
