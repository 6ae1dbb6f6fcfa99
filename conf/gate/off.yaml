# No gate, as in AlphaZero: the latest network is the best.
enabled: false
