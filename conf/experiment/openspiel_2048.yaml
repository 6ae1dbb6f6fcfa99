# OpenSpiel's 2048. It needs the openspiel extra. Four simulations try each move once.
game: {name: "openspiel:2048"}
budget: {minutes: 5}
net: {blocks: 2, channels: 48}
search: {simulations: 4, c_scale: 0.12}
selfplay: {max_games: 32, moves: 64}
replay: {growth: 0.15}
trainer: {batch_size: 256, reuse: 1.5}
optimizer: {name: muon, lr: 2.0e-3, weight_decay: 0.01}
loss: {value_weight: 50}  # values are tiny here, as a game reaches little of the highest score
gate: {enabled: false}
probe: {every: 0}
summary_games: 0
