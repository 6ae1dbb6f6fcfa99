"""Ways to meet a player, a folder each. `common` holds what the terminal and the page share."""
