# Connect Four on the standard board, which the first player wins.
# Its settings were tuned on Pons's solved positions. docs/results.md has its mistake rates.
game: connect4
boards: [7x6k4]
budget: {minutes: 20}
net: {blocks: 3, channels: 64}
search: {simulations: 24, candidates: 7}
selfplay: {games: 256, opening_plies: 12}
replay: {capacity: 300000}
trainer: {reuse: 1.5, bf16: true}
optimizer: {lr: 1.5e-3, weight_decay: 0.05}
loss: {value_weight: 2.0}
gate: {share: 0.03}
probe: {every: 25}
