# Hex on 7x7, without the swap. docs/results.md has how many solved openings it gets right.
game: hex
boards: [7x7]
budget: {minutes: 15}
net: {blocks: 4, channels: 48}
search: {simulations: 16, candidates: 8, c_scale: 0.3}
# Virtual connections settle a game about half way through, and the rest has little to teach.
selfplay: {max_games: 64, moves: 16, opening_plies: 3, resign_below: -0.99, resign_check: 0.05}
replay: {start: 2000, growth: 0.25, capacity: 120000}
trainer: {reuse: 2, average: 64}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
