# @package _global_
# Four in a row on 6x6. The budget counts evaluations, so runs repeat and extra search is paid for.
experiment: baseline
boards: [6x6k4]
budget: {evaluations: 100000}
selfplay: {jobs: 2}
trainer: {threads: 1}
gate: {enabled: false}
# The network plays alone, so that no search hides what it has learned.
probe: {every: 1, simulations: 0, games: 200}
