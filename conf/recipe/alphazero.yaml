# The algorithm of Silver et al. (2018), as a baseline to ablate from. The network and the budget
# stay those of the experiment. Unless that names others, it has 16 simulations and AdamW.
search: {name: puct, solver: false, forced_moves: false, softening: 1.0, score_weight: null}
net: {features: false, final_count: false}
selfplay: {td_lambda: 1.0, opening_plies: 0, curriculum: 0.0, evaluator: onnx, resign_below: null}
loss: {ownership_weight: null, score_weight: null}
replay: {by_position: false}
trainer: {symmetries: false, average: 0, bf16: false}
gate: {enabled: false}
