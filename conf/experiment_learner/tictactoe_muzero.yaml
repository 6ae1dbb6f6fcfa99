# No rule of the game tells the model what it has never seen, so games start anywhere.
selfplay: {opening_plies: 8}
