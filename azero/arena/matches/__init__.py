"""Play matches, and add up their games."""
