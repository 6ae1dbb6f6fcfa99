# The algorithm of Silver et al. (2018), as a baseline to ablate from. The network's size, the
# simulations and the budget stay those of the experiment.
search: {name: puct, solver: false, forced_moves: false, softening: 1.0, score_weight: 0}
net: {features: false, final_count: false, material: false}
selfplay: {td_lambda: 1.0, opening_plies: 0, curriculum: 0.0, evaluator: onnx, resign_below: null, blunder_games: 0.0, detours: 0.0, material_share: 0.0, endgames: 0.0}
optimizer: {name: adamw}
loss: {ownership_weight: 0, score_weight: 0}
replay: {by_position: false, forced_weight: 1.0}
trainer: {symmetries: false, average: 0, bf16: false}
gate: {enabled: false}
