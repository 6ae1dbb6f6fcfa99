# Four in a row on 6x6, which the first player wins.
game: in_a_row
boards: [6x6k4]
budget: {minutes: 1}
# With any search, the probe's scores level off within seconds here. The network alone shows more.
probe: {every: 2, simulations: 0, games: 100}
