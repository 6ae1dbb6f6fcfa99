# One network for the boards of the classic tables, where a line must span the whole side.
# After its 10 minutes on two cores, release 1 was perfect on 3x3, and drew with rules and minimax on the rest.
game: in_a_row
boards: [3x3, 5x5, 9x9, 10x10]
budget: {minutes: 10}
