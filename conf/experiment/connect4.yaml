# Connect Four on the standard board, which the first player wins. docs/results.md has its mistake rates.
# Its settings were chosen in runs of a minute or two. In one of an hour, try net.channels=64.
game: connect4
boards: [7x6k4]
budget: {minutes: 20}
net: {blocks: 3, channels: 32}
selfplay: {opening_plies: 12}
replay: {start: 2000, growth: 0.25, capacity: 300000}
loss: {value_weight: 2.0}
gate: {share: 0.03}
probe: {every: 100}
