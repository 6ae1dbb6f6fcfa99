"""`azero report` on several runs: group them, rate them and rank them."""
