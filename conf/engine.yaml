# `azero engine`. The defaults and their help are declared in azero/frontends/gomocup_player.py.
defaults:
  - engine_defaults
  - search: puct
