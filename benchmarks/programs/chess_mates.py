"""Mate a lone king from random positions: `PLAYER DEFENDER PIECE POSITIONS`.

It prints, as JSON, the moves of each game that ended in a mate.
"""

import json
import multiprocessing
import sys
from functools import partial

import numpy as np

from azero.agents.factory import AgentFactory
from azero.agents.playing import play_games, results_of
from azero.agents.settings import PlayerSettings
from azero.agents.spec import read_spec
from azero.base.arrays import stream
from azero.base.machine import core_count
from azero.games.chess.endgames import scattered
from azero.games.chess.position import LETTERS
from azero.games.positions import Positions


def moves_to_mate(player: str, defender: str, piece: str, numbers: range) -> list[int]:
    """The player has the piece and the move. It is White in every other position."""
    specs = [read_spec(player), read_spec(defender)]
    factory = AgentFactory(specs, PlayerSettings(device="cpu"), ["8x8"])
    game = factory.games[0]
    agents = factory.agents(specs[0], specs[1], game)
    lengths = []
    for number in numbers:
        rng = stream("mates", piece, number)
        side = number % 2
        men = np.array([LETTERS.index(piece) * (1 - 2 * side)])
        while (state := scattered(game.start(), 8, men, side, rng)) is None:
            pass
        start = Positions(state[None], np.empty((1, 0), np.int16))
        (end,) = play_games(game, agents, start, np.array([[side, 1 - side]]), rng)
        if results_of(game, end)[0]:
            lengths.append((int(end.plies[0]) + 1) // 2)
    for agent in agents:
        agent.close()
    return lengths


def main(player: str, defender: str, piece: str, positions: str) -> None:
    cores = core_count()
    shares = [range(first, int(positions), cores) for first in range(cores)]
    with multiprocessing.get_context("spawn").Pool(cores) as pool:
        parts = pool.map(partial(moves_to_mate, player, defender, piece), shares)
    print(json.dumps(sorted(length for part in parts for length in part)))


if __name__ == "__main__":
    main(*sys.argv[1:])
