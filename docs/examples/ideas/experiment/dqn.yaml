# @package _global_
defaults: [baseline, _self_]
experiment: dqn
learner: dqn.DQN
