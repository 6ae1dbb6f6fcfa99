# `azero play`. The defaults and their help are declared in azero/cli/play.py.
defaults:
  - play_defaults
  - game: null  # that of the checkpoint in play
  - search: puct
