# @package _global_
defaults: [baseline, _self_]
experiment: schedule
selfplay: {_target_: schedule.GrowingSearch}
callbacks: [schedule.LogSharpness]
