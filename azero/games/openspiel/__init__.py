"""OpenSpiel's games in turns and of perfect information."""
