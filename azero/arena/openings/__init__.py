"""Where games start: after random moves, in balanced positions, or in those of a file."""
