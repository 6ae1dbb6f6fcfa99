# To be perfect, it must also learn the rare positions that only bad play reaches.
selfplay: {opening_plies: 8}
replay: {by_position: true}
