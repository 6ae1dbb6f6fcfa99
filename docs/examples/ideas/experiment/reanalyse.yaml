# @package _global_
defaults: [baseline, _self_]
experiment: reanalyse
replay: {_target_: reanalyse.Reanalyse}
