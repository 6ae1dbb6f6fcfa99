"""The learning algorithms with their settings: AlphaZero, MuZero, and three classic ones."""
