# Othello on 6x6.
# After its 3 minutes on two cores, release 1 won nearly every game against rules and untrained:64.
game: othello
boards: [6x6]
budget: {minutes: 3}
