"""What `azero report` makes of several runs, or of an arena's ratings."""
