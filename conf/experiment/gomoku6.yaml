# Four in a row on 6x6, which the first player wins.
# After its minute on two cores, release 1 scored about 0.9 against rules and 0.6 against minimax:2.
game: in_a_row
boards: [6x6k4]
budget: {minutes: 1}
# With any search, the probe's scores level off within seconds here. The network alone shows more.
probe: {every: 2, simulations: 0, games: 100}
