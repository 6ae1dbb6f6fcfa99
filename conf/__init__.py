"""Hydra groups and experiments. Installed as `azero._conf`."""
