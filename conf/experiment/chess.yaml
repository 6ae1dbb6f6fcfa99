game: chess
boards: [8x8]
budget: {minutes: 80}
net: {blocks: 4, channels: 48, extra_heads: [{_target_: wdl, weight: 0.1, value_share: 0}]}
selfplay: {opening_plies: 6, resign_below: -0.6, resign_check: 0.15, td_lambda: 0.85, moves: 12, first_games: 32, max_games: 128, growth: 0.01}
replay: {capacity: 500000}
gate: {enabled: false}
