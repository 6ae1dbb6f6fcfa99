"""AlphaZero. Start with `learner.py`."""
