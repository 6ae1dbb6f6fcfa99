# Othello on the standard board. docs/results.md has its strength.
game: othello
boards: [8x8]
budget: {minutes: 10}
net: {blocks: 4, channels: 48}
search: {simulations: 12, candidates: 4, c_scale: 0.3}
selfplay: {games: 64, moves: 16, opening_plies: 8}
replay: {start: 2000, growth: 0.25, capacity: 120000}
trainer: {reuse: 2, batch_size: 128, average: 64}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
