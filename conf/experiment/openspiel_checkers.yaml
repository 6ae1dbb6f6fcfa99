# OpenSpiel's checkers. It needs the openspiel extra.
game: {name: "openspiel:checkers"}
budget: {minutes: 3}
search: {simulations: 8, candidates: 4, c_scale: 0.2}
selfplay: {max_games: 48, moves: 32}  # games are long, and teach only once they have ended
optimizer: {name: muon, weight_decay: 0.05}
gate: {enabled: false}
probe: {every: 0}
summary_games: 0
