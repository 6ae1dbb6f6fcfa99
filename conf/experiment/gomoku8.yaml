# Five in a row on 8x8, which is a draw. docs/results.md has what two minutes reach.
game: in_a_row
boards: [8x8k5]
budget: {minutes: 6}
search: {simulations: 16, candidates: 16, c_scale: 0.2}
trainer: {reuse: 1.5}
gate: {share: 0.05}
