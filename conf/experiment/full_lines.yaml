# @package _global_
# One network for the boards of the classic tables, where a line must span the whole side.
# It takes 10 minutes. Sound players draw on all of these boards; the result is unmeasured.
experiment: full_lines
boards: [3x3, 5x5, 9x9, 10x10]
budget: {minutes: 10}
