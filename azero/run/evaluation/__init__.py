"""Judge a run's players. Nothing that is found here becomes a training target."""
