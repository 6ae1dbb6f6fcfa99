# Masked PPO against a fixed opponent. It needs the rl extra, and its settings are under ppo.
learner: ppo
checkpoints: {every: 5}  # every 25,000 steps
probe: {every: 2}
# It learns only the games that its opponent plays from the start, and the gate's random openings
# would judge it on others.
gate: {enabled: false}
