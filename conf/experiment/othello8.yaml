# Othello on the standard board. docs/results.md has its strength.
game: othello
boards: [8x8]
budget: {minutes: 25}
# In earnest self-play, nobody ever risks losing all discs. These two teach the network that danger.
selfplay: {blunder_games: 0.15}
replay: {forced_weight: 50}
