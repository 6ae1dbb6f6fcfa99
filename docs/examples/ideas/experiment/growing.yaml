# @package _global_
defaults: [baseline, _self_]
experiment: growing
callbacks: [growing.Growing]
net: {blocks: 1, channels: 16}
