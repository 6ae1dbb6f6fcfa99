# OpenSpiel's Pig, to 100 points. It needs the openspiel extra.
game: {name: "openspiel:pig"}
budget: {minutes: 6}
# Rolling and holding differ little in value, and the result is mostly luck. So the search makes
# much of small differences, and the targets and the weights are averaged over much play.
search: {simulations: 8, c_scale: 0.25}
selfplay: {games: 128, moves: 32, td_lambda: 0.8}
replay: {growth: 0.25}
trainer: {batch_size: 512, average: 64}
optimizer: {lr: 2.0e-3}
loss: {value_weight: 10}
gate: {enabled: false}
probe: {every: 0}
summary_games: 0
