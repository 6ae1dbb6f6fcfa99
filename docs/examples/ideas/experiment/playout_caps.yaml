# @package _global_
defaults: [baseline, _self_]
experiment: playout_caps
selfplay: {_target_: playout_caps.PlayoutCaps}
targets: {_target_: playout_caps.FullSearchTargets}
