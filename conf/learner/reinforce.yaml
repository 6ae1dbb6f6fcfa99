# @package _global_
# Policy gradient by self-play on a small perceptron. Its settings are under reinforce.
learner: reinforce
