# `azero analyze`. The defaults and their help are declared in azero/cli/analyze.py.
defaults:
  - analyze_defaults
  - game: null  # that of the checkpoint in play
  - search: puct
