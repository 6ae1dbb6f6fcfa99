"""One file per kind of player, and the parser from a spec to an Agent."""
