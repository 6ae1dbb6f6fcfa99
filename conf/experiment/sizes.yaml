# One network for five boards.
# After its 10 minutes on two cores, release 1 scored at least 0.5 against rules and minimax:2 on each.
game: in_a_row
boards: [3x3, 4x4, 5x5k4, 6x6k4, 8x8k5]
budget: {minutes: 10}
