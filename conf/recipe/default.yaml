# The defaults, with all aids. docs/results.md has what the main ones gain.
