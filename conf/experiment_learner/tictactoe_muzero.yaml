# The model knows only the positions that it has met, so games start from long random openings.
selfplay: {opening_plies: 8}
