# Go on 9x9, with a komi of 7.5. It learns on 7x7 first.
game: go
boards: [9x9, 7x7]
budget: {minutes: 60}
net: {blocks: 5, channels: 32}
search: {simulations: 12, candidates: 6, c_scale: 0.3}
selfplay: {curriculum: 0.25, opening_plies: 4, td_lambda: 0.95}
replay: {start: 8000, growth: 0.25, capacity: 150000}
trainer: {reuse: 2, bf16: true}
optimizer: {lr: 2.5e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
