# The same gate, but self-play uses only networks that have passed it, as in AlphaGo Zero.
enabled: true
strict: true
