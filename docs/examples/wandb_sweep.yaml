# A W&B sweep: `wandb sweep wandb_sweep.yaml`, then the `wandb agent` line that it prints.
method: bayes
metric: {name: probe/score, goal: maximize}
parameters:
  optimizer.lr: {distribution: log_uniform_values, min: 0.0003, max: 0.01}
  search.simulations: {values: [8, 16, 32]}
  trainer.reuse: {values: [2, 4, 8]}
command: [azero, train, experiment=gomoku6, "${args_no_hyphens}"]
