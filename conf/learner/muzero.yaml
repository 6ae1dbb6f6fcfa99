# AlphaZero in a learned model. It reads AlphaZero's keys, and those under muzero.
learner: muzero
search: {simulations: 16, c_scale: 0.06}
optimizer: {name: muon, weight_decay: 0.05}
trainer: {reuse: 1.5}  # each draw also trains on the positions that followed
