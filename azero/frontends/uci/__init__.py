"""azero as a chess engine, over the Universal Chess Interface."""
