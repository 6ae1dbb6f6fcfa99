# k stones in a row win: tic-tac-toe on 3x3, gomoku on 15x15k5, and any board up to 26x26.
name: in_a_row
