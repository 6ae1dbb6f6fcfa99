"""AlphaZero for research and teaching."""
