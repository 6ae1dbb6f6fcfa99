# Connect Four: stones fall. Any size; 7x6k4 by default.
name: connect4
