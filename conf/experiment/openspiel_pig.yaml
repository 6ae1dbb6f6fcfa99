# OpenSpiel's Pig, to 100 points. It needs the openspiel extra.
game: {name: "openspiel:pig"}
budget: {minutes: 4}
# Rolling and holding differ little in value, so the search makes much of small differences.
# Softening keeps the policy from settling on one of them before the values are known.
search: {simulations: 12, c_scale: 0.4, softening: 1.4}
selfplay: {max_games: 64, moves: 32, td_lambda: 0.95}
trainer: {batch_size: 256, average: 128}
optimizer: {name: adamw, weight_decay: 0.1}
loss: {value_weight: 3}
gate: {enabled: false}
probe: {every: 0}
summary_games: 0
