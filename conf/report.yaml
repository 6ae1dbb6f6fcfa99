# `azero report`. The defaults and their help are declared in azero/cli/report.py.
defaults:
  - report_defaults
