# @package _global_
# Five in a row on 8x8, which is a draw.
# After 2 of its 6 minutes on two cores, it scores about 0.8 against AlphaZero_Gomoku's network.
experiment: gomoku8
boards: [8x8k5]
budget: {minutes: 6}
search: {candidates: 16, c_scale: 0.2}
trainer: {reuse: 1.5}
gate: {share: 0.05}
