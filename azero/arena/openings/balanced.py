"""Balanced openings: drawn under perfect play, or else near level by a judge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from azero.agents.spec import DEFAULT_SIMULATIONS, Spec, read_spec
from azero.agents.specs import AgentFactory, PlayerSettings
from azero.arena.openings.random_moves import (
    Openings,
    length_of,
    random_distinct,
    varied_openings,
)
from azero.base.errors import InputError, clip
from azero.base.seeds import Rng
from azero.games.board import Board
from azero.games.catalog import make_solver
from azero.games.game import Game
from azero.games.positions import Positions
from azero.net.checkpoint import Description
from azero.net.shipped import shipped
from azero.search.config import PlayRules

MAX_OPENINGS = 500
"""Longer matches repeat their balanced openings."""
ROLLOUT_JUDGE = "mcts:100"
_CANDIDATES = 16
"""So many random openings are looked at for each one that is kept."""
_SHORTLIST = 3
"""Of those, a network searches the ones that it finds most level at a glance."""


def balanced_openings(
    game: Game, plies: int, count: int, rng: Rng, settings: PlayerSettings, players: Sequence[Spec]
) -> Openings:
    """Return up to `count` openings of at least `plies` moves, by the best judge at hand."""
    if game.solvable and (drawn := drawn_openings(game, plies, count, rng)):
        return drawn
    judge = network_judge(game, settings, players) or read_spec(ROLLOUT_JUDGE)
    level = level_openings(game, plies, count, rng, settings, judge)
    if game.solvable:
        return replace(level, description=f"{level.description}, as perfect play draws none")
    return level


def level_openings(
    game: Game, plies: int, count: int, rng: Rng, settings: PlayerSettings, judge: Spec
) -> Openings:
    """Return the openings that `judge` finds most level. `settings` name the game, and any code."""
    # The judge searches alike in every command, so that their openings are the same.
    own = settings.model_copy(update={"search": PlayRules(), "device": "cpu"})
    factory, wanted = AgentFactory([judge], own, [game]), _CANDIDATES * min(count, MAX_OPENINGS)
    candidates = varied_openings(game, plies, wanted, rng).positions
    count = max(1, len(candidates) // _CANDIDATES)
    if judge.uses_network:
        glance = judge.searching(0)
        candidates, _ = _most_level(candidates, _SHORTLIST * count, glance, factory, rng)
    level, lead = _most_level(candidates, count, judge, factory, rng)
    words = f"balanced, {length_of(level)}, each valued within {lead:.2f} of level by {judge.text}"
    return Openings(level, words)


def drawn_openings(game: Game, plies: int, count: int, rng: Rng) -> Openings | None:
    """Return openings that perfect play draws: of `plies` moves, or else up to two more."""
    solver, count = make_solver(game), min(count, MAX_OPENINGS)
    for length in range(plies, plies + 3):
        candidates, parts = random_distinct(game, length, _CANDIDATES * count, rng), []
        for first in range(0, len(candidates), count):
            part = candidates[first : first + count]
            parts.append(part[solver.values(part.states) == 0])
            if sum(map(len, parts)) >= count:
                break
        if any(parts):
            drawn = Positions.join(parts)[:count]
            return Openings(drawn, f"balanced, {length_of(drawn)}, drawn under perfect play")
    return None


def network_judge(game: Game, settings: PlayerSettings, players: Sequence[Spec]) -> Spec | None:
    """Return the network that should know this board best.

    That is a shipped one that was trained on it, or else the longest trained of `players`, or else
    a shipped one from another board with the same line length.
    """
    ours = [replace(read_spec(str(path)), source=name) for name, path in shipped().items()]
    ours = [spec for spec in ours if _about(spec).game.label == settings.game.label]
    theirs = [spec for spec in players if spec.checkpoint and spec.uses_network and not spec.agent]
    theirs.sort(key=lambda spec: -_about(spec).iteration)
    trained = [spec for spec in ours + theirs if str(game.board) in _about(spec).boards]
    related = [spec for spec in ours if Board.parse(_about(spec).boards[0]).k == game.board.k]
    judges = trained + related
    return replace(judges[0], options=()).searching(DEFAULT_SIMULATIONS) if judges else None


def _about(spec: Spec) -> Description:
    assert spec.checkpoint
    return spec.checkpoint.about


def _most_level(
    candidates: Positions, count: int, judge: Spec, factory: AgentFactory, rng: Rng
) -> tuple[Positions, float]:
    """Return the `count` that `judge` values nearest to 0, and the largest lead among them."""
    game = factory.games[0]
    agent, leads = factory.agent(judge, game), []
    try:
        for first in range(0, len(candidates), 256):
            part = candidates[first : first + 256]
            values = agent.analyze(game, part.states, rng, part.history).values
            if values is None:
                raise InputError(
                    f"openings_judge={clip(judge.text, 200)} gives positions no value. "
                    "Name a network, mcts:N or minimax:D."
                )
            leads += np.abs(values).tolist()
    finally:
        agent.close()
    rows = np.sort(np.argsort(leads, kind="stable")[:count])
    return candidates[rows], max(leads[row] for row in rows)
