"""The classic learners, which lead up to AlphaZero."""
