# Tabular Q-learning by self-play. Its settings are under q_learning.
learner: q_learning
gate: {share: 0.04}  # its moves are so cheap that the gate's overhead outweighs them
