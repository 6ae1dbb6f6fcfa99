# A step of training runs the towers seven times, so they are narrower than AlphaZero's.
budget: {minutes: 30}
net: {channels: 48}
search: {simulations: 16, c_scale: 0.1}
selfplay: {max_games: 64, moves: 16}
replay: {start: 2000, growth: 0.3}
trainer: {bf16: false, average: 64}
optimizer: {lr: 4.0e-3}
gate: {share: 0.02}
probe: {every: 100}
