"""The built-in games, search rules, heads and learners. A new one needs one line here.

They are found by name, as a user's own are, so nothing is imported before it is used.
"""

GAMES = {
    "go": "azero.games.go.rules:Go",
    "in_a_row": "azero.games.in_a_row.rules:InARow",
    "connect4": "azero.games.connect4.rules:Connect4",
    "othello": "azero.games.othello.rules:Othello",
    "hex": "azero.games.hex.rules:Hex",
    "chess": "azero.games.chess.rules:Chess",
}
"""Each is a Game. A file that does not say which it holds is tried in this order."""

DEFAULT_GAME = "in_a_row"
OPENSPIEL = "openspiel:"
"""With this before it, a name is that of one of OpenSpiel's games."""
GYMNASIUM = "gymnasium:"
"""With this before it, a name is the id of one of Gymnasium's environments."""
LIBRARIES = (OPENSPIEL, GYMNASIUM)

RULES = {
    "gumbel": "azero.search.rules.gumbel:Gumbel",
    "puct": "azero.search.rules.puct:Puct",
    "uct": "azero.search.rules.uct:Uct",
}
"""Each is a Rule."""

HEADS = {
    "wdl": "azero.net.heads.wdl:WinDrawLoss",
}
"""Each is a Head that `net.extra_heads` can add."""

LEARNERS = {
    "alphazero": "azero.learners.alphazero.settings:KIND",
    "muzero": "azero.learners.muzero.settings:KIND",
    "q_learning": "azero.learners.classic.q_learning:KIND",
    "reinforce": "azero.learners.classic.reinforce:KIND",
    "ppo": "azero.learners.classic.ppo:KIND",
}
"""Each is a LearnerKind."""

DEFAULT_LEARNER = "alphazero"
