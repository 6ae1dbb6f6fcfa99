# @package _global_
# A residual network that guides tree search in self-play.
learner: alphazero
