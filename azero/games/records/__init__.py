"""Files of positions and games."""
