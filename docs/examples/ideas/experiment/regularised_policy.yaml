# @package _global_
defaults: [baseline, _self_]
experiment: regularised_policy
search: {_target_: regularised_policy.RegularisedPolicy}
