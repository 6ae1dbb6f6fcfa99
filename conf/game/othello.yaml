# Othello, with even sides from 4 to 10; 8x8 by default.
name: othello
