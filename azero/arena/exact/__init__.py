"""Judge a player against perfect play."""
