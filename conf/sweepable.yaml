# Shared by the commands that take -m. azero names and fills each job's folder itself, so Hydra
# makes no folders and no logs of its own.
hydra:
  output_subdir: null
  sweep:
    subdir: .
