# `azero train -m hydra/launcher=slurm ...` submits each job of a sweep to SLURM. It needs the
# sweep extra, and a run_dir that the nodes share. A job that runs out of time is requeued, and
# resumes from its last finished iteration.
defaults:
  - submitit_slurm

partition: null  # set yours with hydra.launcher.partition=NAME
cpus_per_task: 8
mem_gb: 16
timeout_min: 240
max_num_timeout: 10
array_parallelism: 20
