# @package _global_
defaults: [baseline, _self_]
experiment: power_mean
search: {_target_: power_mean.PowerMean}
