# A candidate must beat the best network, and not fall back against a baseline.
enabled: true
strict: false
