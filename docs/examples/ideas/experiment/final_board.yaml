# @package _global_
defaults: [baseline, _self_]
experiment: final_board
net: {extra_heads: [final_board.FinalBoard]}
