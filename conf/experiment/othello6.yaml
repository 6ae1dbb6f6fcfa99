# Othello on 6x6.
game: othello
boards: [6x6]
budget: {minutes: 3}
