# @package _global_
defaults: [baseline, _self_]
experiment: uncertainty
search: {_target_: uncertainty.Uncertainty}
net: {extra_heads: [uncertainty.ExpectedError]}
