"""Ways to meet a player: the terminal, a web page, and the Gomocup protocol."""
