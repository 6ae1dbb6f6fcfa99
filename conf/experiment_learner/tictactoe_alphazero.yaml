# To be perfect, it must also learn the rare positions that only bad play reaches.
selfplay: {opening_plies: 8}
replay: {by_position: true}
# The cache answers nearly every evaluation, so simulations cost little here.
search: {simulations: 16}
optimizer: {lr: 8.0e-3}
