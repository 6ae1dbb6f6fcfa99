# Go on 9x9, with a komi of 7.5. docs/results.md has its strength.
game: go
boards: [9x9]
budget: {minutes: 130}
