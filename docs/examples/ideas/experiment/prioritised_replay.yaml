# @package _global_
defaults: [baseline, _self_]
experiment: prioritised_replay
replay: {_target_: prioritised_replay.PrioritisedReplay}
