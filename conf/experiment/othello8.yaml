# Othello on the standard board. docs/results.md has its strength.
game: othello
boards: [8x8]
budget: {minutes: 34}
# It also learns the discs of the final board, as go9 learns the territory.
net: {blocks: 4, channels: 48, final_count: true}
search: {simulations: 8, candidates: 4, c_scale: 0.8, score_weight: 0.6}
selfplay: {max_games: 64, moves: 16, opening_plies: 12}
replay: {start: 2000, growth: 0.2, capacity: 150000}
trainer: {reuse: 2, average: 64}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
loss: {score_weight: 6}
gate: {share: 0.02}
probe: {every: 200, opponents: [rules]}
