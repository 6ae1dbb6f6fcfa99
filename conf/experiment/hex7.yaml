# Hex on 7x7, without the swap. Its settings follow go9's, and are not tuned.
game: hex
boards: [7x7]
budget: {minutes: 60}
net: {blocks: 4, channels: 48}
search: {simulations: 16, c_scale: 0.1}
selfplay: {opening_plies: 4}
replay: {growth: 0.25}
optimizer: {name: muon, lr: 4.0e-3, weight_decay: 0.05}
gate: {share: 0.02}
probe: {every: 100, opponents: [rules]}
