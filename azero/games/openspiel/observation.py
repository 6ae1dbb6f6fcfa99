"""See whether a game's observation shows what happens. Some of OpenSpiel's leave much out."""

import numpy as np

from azero.base.errors import InputError
from azero.base.seeds import stream
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.games.playouts import random_positions

_POSITIONS, _MOVES = 48, 8
_BLIND, _SHORT_SIGHTED = 0.1, 0.02
"""Shares of the steps that leave no trace."""


def check_observation(game: Game) -> list[str]:
    """Refuse a game whose moves a network could not see. Return a warning for lesser gaps."""
    moves, rolls = _unseen_shares(game)
    if moves > _BLIND:
        raise InputError(
            f"azero cannot learn {game.name}: its observation does not show {moves:.0%} of the "
            "moves that were tried, so a network would be blind to them. Choose another game, or "
            "write this one as a game of your own."
        )
    return [
        f"the observation of {game.name} does not show {share:.0%} of the {steps} that were "
        "tried. The network learns of those only through the legal moves."
        for steps, share in (("moves", moves), ("rolls", rolls))
        if share > _SHORT_SIGHTED
    ]


def _unseen_shares(game: Game) -> tuple[float, float]:
    """Count the moves, and the rolls, that look like another's and yet allow other replies."""
    rng = stream("observation")
    plies = np.linspace(0, min(100, cost_of(game).plies), _POSITIONS).astype(int)
    states = random_positions(game, plies, rng).states
    unseen: dict[bool, list[bool]] = {False: [], True: []}
    for state, dice in zip(states, game.by_chance(states).tolist(), strict=True):
        actions = rng.permutation(np.flatnonzero(game.legal(state)))[:_MOVES]
        children = game.step_batch(np.tile(state, (len(actions), 1)), actions)
        children = children[game.survey(children).open]
        replies: dict[bytes, bytes] = {}
        views = game.encode_batch(children, True)
        for view, legal in zip(views, game.survey(children).moves, strict=True):
            first = replies.setdefault(view.tobytes(), legal.tobytes())
            unseen[dice].append(first != legal.tobytes())
    return float(np.mean(unseen[False] or 0)), float(np.mean(unseen[True] or 0))
