# Othello on the standard board. Its settings follow go9's, and are not tuned.
game: othello
boards: [8x8]
budget: {minutes: 60}
net: {blocks: 4, channels: 48}
search: {simulations: 12, candidates: 4, c_scale: 0.15}
selfplay: {opening_plies: 8}
replay: {growth: 0.25}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
