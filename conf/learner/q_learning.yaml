# @package _global_
# Tabular Q-learning by self-play. Its settings are under q_learning.
learner: q_learning
