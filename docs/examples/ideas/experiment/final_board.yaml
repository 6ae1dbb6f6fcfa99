# @package _global_
defaults: [baseline, _self_]
experiment: final_board
net: {_target_: final_board.FinalBoardNet}
targets: {_target_: final_board.FinalBoardTargets}
loss: {_target_: final_board.FinalBoardLoss}
