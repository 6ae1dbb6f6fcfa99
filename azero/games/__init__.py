"""The Game contract, the built-in games and their exact solvers."""
