# Policy gradient by self-play on a small perceptron. Its settings are under reinforce.
learner: reinforce
gate: {share: 0.015}  # its moves are so cheap that the gate's overhead outweighs them
