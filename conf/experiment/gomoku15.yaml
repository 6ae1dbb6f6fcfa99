# @package _global_
# Freestyle gomoku on 15x15, which the first player wins.
# It learns on 9x9 first. It takes 30 minutes, and its strength after them is unmeasured.
experiment: gomoku15
boards: [15x15k5, 9x9k5]
budget: {minutes: 30}
selfplay: {curriculum: 0.6}
trainer: {reuse: 1.5}
gate: {share: 0.03}
probe: {every: 25}
