# `azero export`. The defaults and their help are declared in azero/cli/export.py.
defaults:
  - export_defaults
  - game: null  # that of the checkpoint
