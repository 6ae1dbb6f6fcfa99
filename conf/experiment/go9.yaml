# Go on 9x9, with a komi of 7.5. It learns on 7x7 first. docs/results.md has its strength.
game: go
boards: [9x9, 7x7]
budget: {minutes: 60}
net: {blocks: 4, channels: 48}
# Most positions are decided, so only the size of the lead tells their moves apart. Its differences
# are small, and the policy stays flat unless the search makes much of them.
search: {simulations: 8, candidates: 4, c_scale: 2.0, score_weight: 0.5}
selfplay: {curriculum: 0.15, max_games: 64, moves: 16, opening_plies: 4, td_lambda: 0.95}
replay: {start: 2000, growth: 0.25, capacity: 120000}
trainer: {reuse: 2, average: 64}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
