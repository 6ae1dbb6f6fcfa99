# @package _global_
defaults: [baseline, _self_]
experiment: contempt
search: {_target_: contempt.Contempt}
net: {extra_heads: [wdl]}
