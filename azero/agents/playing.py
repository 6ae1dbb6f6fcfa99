"""Let two agents play games to their end."""

from collections.abc import Iterator, Sequence

import numpy as np

from azero.agents.agent import Agent
from azero.agents.counting import capture_before_passing
from azero.base.arrays import Array, Rng
from azero.games.abilities import TerritoryGame, repeats
from azero.games.game import Game, first_place
from azero.games.positions import RESIGN, Positions, roll
from azero.games.random_start import RandomStart

Pair = tuple[Agent, Agent]
_DICE = -1
"""In place of a player's index."""


def play_games(
    game: Game, players: Pair, starts: Positions, lineups: Array, rng: Rng, dice: Sequence[Rng] = ()
) -> Iterator[Positions]:
    """Yield the final positions, in order. `lineups`, [G, seats], has the player in each seat.

    In a game of chance, each game rolls its own `dice`. The games run in lockstep, unless a player
    can follow only one at a time. They are stopped at the game's limit: see `results_of`.
    """
    size = 1 if any(player.one_game_at_a_time for player in players) else len(starts)
    for first in range(0, len(starts), size):
        rows = slice(first, first + size)
        yield _play_together(game, players, starts[rows], lineups[rows], rng, dice[rows])


def results_of(game: Game, ends: Positions) -> Array:
    """Return each game's result for the first player. One that was stopped counts as a draw."""
    if game.has_returns:
        return first_place(game.returns_batch(ends.states))
    survey = game.survey(ends.states)
    return np.where(ends.resigned, -survey.sign, np.nan_to_num(survey.result))


def returns_of(game: Game, ends: Positions) -> Array:
    """Return [G, seats]: what each seat got."""
    if game.has_returns:
        return game.returns_batch(ends.states)
    return results_of(game, ends)[:, None] * [1, -1]


def _play_together(
    game: Game, players: Pair, starts: Positions, lineups: Array, rng: Rng, dice: Sequence[Rng]
) -> Positions:
    states = starts.states.copy()
    if isinstance(game, RandomStart) and not repeats(game):  # its starts may live elsewhere
        states = np.stack([game.start_of(state[: game.instance_length]) for state in states])
    ply = starts.history.shape[1]
    history = starts.history
    rows = np.arange(len(states))
    leaves_dead_stones = any(player.leaves_dead_stones for player in players)
    while ply < game.drawn_after and len(rows := rows[(survey := game.survey(states[rows])).open]):
        if ply == history.shape[1]:
            history = np.pad(history, ((0, 0), (0, 32)), constant_values=-1)
        movers = lineups[rows, survey.player[survey.open]]
        if game.has_chance:
            movers[game.by_chance(states[rows])] = _DICE
        for mover in np.unique(movers).tolist():
            turn = rows[movers == mover]
            so_far = history[turn, :ply]
            if mover == _DICE:
                actions = roll(game, states[turn], np.array([dice[row].random() for row in turn]))
            else:
                actions = players[mover].act_or_resign(game, states[turn], rng, so_far)
                if isinstance(game, TerritoryGame) and leaves_dead_stones:
                    actions = _settled(game, players[mover], states[turn], so_far, actions)
            history[turn, ply] = actions
            moving = actions != RESIGN
            states[turn[moving]] = game.step_batch(states[turn[moving]], actions[moving])
        rows = rows[history[rows, ply] != RESIGN]
        ply += 1
    return Positions(states, history[:, :ply])


def _settled(
    game: TerritoryGame, player: Agent, states: Array, history: Array, actions: Array
) -> Array:
    """Let play go on until the dead stones are captured: by the player if it can, else for it."""
    actions = actions.copy()
    for row in np.flatnonzero(actions == game.pass_action):
        move = player.clean_up(game, states[row], history[row])
        actions[row] = capture_before_passing(game, states[row]) if move is None else move
    return actions
