# @package _global_
defaults: [baseline, _self_]
experiment: resets
callbacks: [resets.Resets]
