# One network for five boards.
game: in_a_row
boards: [3x3, 4x4, 5x5k4, 6x6k4, 8x8k5]
budget: {minutes: 10}
