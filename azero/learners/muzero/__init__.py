"""MuZero (Schrittwieser et al., 2020): AlphaZero in a learned model. Start with `network.py`."""
