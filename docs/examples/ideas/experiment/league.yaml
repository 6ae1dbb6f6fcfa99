# @package _global_
defaults: [baseline, _self_]
experiment: league
selfplay: {_target_: league.League}
