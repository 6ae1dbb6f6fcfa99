"""The classic learners, one file each, and the choice between them and AlphaZero."""
