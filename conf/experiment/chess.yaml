# Chess on the standard board. docs/results.md has its strength.
game: chess
boards: [8x8]
budget: {minutes: 75}
net:
  blocks: 5
  channels: 48
  # It tells a sure draw from an open fight, and leaves the value alone.
  extra_heads: [{_target_: wdl, weight: 0.1, value_share: 0}]
schedule: {simulations: [8, 8, 12, 16, 24]}
# The defaults for these follow the length of a random game, which is three times that of a real one.
selfplay: {opening_plies: 6, td_lambda: 0.8, first_games: 32, growth: 0.01, resign_below: -0.6, resign_check: 0.15}
replay: {capacity: 400000}
# The values of material are small, and so are their errors.
loss: {value_weight: 6}
gate: {enabled: false}
probe: {every: 150, games: 16}
