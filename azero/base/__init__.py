"""What every package needs, and the catalogue, which names the built-in parts as text."""
