# @package _global_
defaults: [baseline, _self_]
experiment: curiosity
selfplay: {_target_: curiosity.Curiosity}
