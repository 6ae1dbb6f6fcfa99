# One network for the boards of the classic tables, where a line must span the whole side.
game: in_a_row
boards: [3x3, 5x5, 9x9, 10x10]
budget: {minutes: 10}
