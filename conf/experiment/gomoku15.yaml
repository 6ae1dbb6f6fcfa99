# Freestyle gomoku on 15x15, which the first player wins.
# It learns on 11x11 first. On smaller boards, most games are soon drawn and teach little.
# docs/results.md has its strength.
game: in_a_row
boards: [15x15k5, 11x11k5]
budget: {minutes: 60}
net: {blocks: 3, channels: 64}
# Among so many moves, the policy stays flat unless the search tries more and trusts its values more.
search: {simulations: 24, candidates: 16, c_scale: 0.25}
selfplay: {curriculum: 0.4}
replay: {capacity: 100000}
trainer: {reuse: 2.5, bf16: true}
optimizer: {name: adamw, lr: 1.5e-3, weight_decay: 0.05}
gate: {share: 0.03}
probe: {every: 25}
