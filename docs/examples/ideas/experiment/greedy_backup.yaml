# @package _global_
defaults: [baseline, _self_]
experiment: greedy_backup
selfplay: {_target_: greedy_backup.RecordGreedyValue}
targets: {_target_: greedy_backup.GreedyTargets}
