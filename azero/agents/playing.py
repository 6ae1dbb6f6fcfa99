"""Let two agents play games to their end."""

from collections.abc import Iterator

import numpy as np

from azero.agents.agent import Agent
from azero.base.arrays import Array
from azero.base.seeds import Rng
from azero.games.game import Game
from azero.games.playouts import MAX_PLIES
from azero.games.positions import RESIGN, Positions

Pair = tuple[Agent, Agent]


def play_games(
    game: Game, players: Pair, starts: Positions, seats: Array, rng: Rng
) -> Iterator[Positions]:
    """Yield the final positions, in order. `seats` is that of the first-named player in each.

    The games run in lockstep, unless a player can follow only one at a time. Two players may
    circle for ever, so a game is stopped after MAX_PLIES moves: see `results_of`.
    """
    size = 1 if any(player.one_game_at_a_time for player in players) else len(starts)
    for first in range(0, len(starts), size):
        rows = slice(first, first + size)
        yield _play_together(game, players, starts[rows], seats[rows], rng)


def results_of(game: Game, ends: Positions) -> Array:
    """Return each game's result for the first player. One that was stopped counts as a draw."""
    survey = game.survey(ends.states)
    return np.where(ends.resigned, -survey.sign, np.nan_to_num(survey.result))


def _play_together(
    game: Game, players: Pair, starts: Positions, seats: Array, rng: Rng
) -> Positions:
    states, ply = starts.states.copy(), starts.history.shape[1]
    history = starts.history
    rows = np.arange(len(states))
    while ply < MAX_PLIES and len(rows := rows[(survey := game.survey(states[rows])).open]):
        if ply == history.shape[1]:
            history = np.pad(history, ((0, 0), (0, 32)), constant_values=-1)
        movers = survey.player[survey.open] ^ seats[rows]
        for index, player in enumerate(players):
            if len(own := rows[movers == index]):
                actions = player.act_or_resign(game, states[own], rng, history[own, :ply])
                history[own, ply], moving = actions, actions != RESIGN
                states[own[moving]] = game.step_batch(states[own[moving]], actions[moving])
        rows = rows[history[rows, ply] != RESIGN]
        ply += 1
    return Positions(states, history[:, :ply])
