"""Whether a run learned: a match against the player that it began with."""

import contextlib
from pathlib import Path

import numpy as np

from azero.agents.agent import Agent
from azero.agents.search_options import NO_SEARCH
from azero.agents.simple import RandomAgent
from azero.agents.spec import Entrant
from azero.arena.gate.gauntlet import Gauntlet
from azero.arena.matches.match import Match, pair_scores
from azero.arena.matches.scoreboard import Scoreboard
from azero.arena.openings.random_moves import varied_openings
from azero.arena.statistics.intervals import sign_test
from azero.base.errors import InputError
from azero.base.seeds import derive_seed, stream
from azero.games.game import Game
from azero.net.checkpoint import Checkpoint
from azero.net.shipped import find_checkpoint
from azero.run.state import State
from azero.run.tracking.summary import INITIAL, UNTRAINED, Learning

FILE = "initial.safetensors"
OPENING_PLIES = 2
ERROR_RATE = 0.01
"""How often a run that is no better than at its start may be said to have learned."""


def keep_initial(state: State) -> None:
    """Store the player that the run begins with, over any that an earlier start left."""
    if state.progress.best_iteration == 0:
        state.best.save(_path(state))


def measure_learning(state: State, gauntlet: Gauntlet, count: int) -> Learning:
    """Play `count` pairs without search and aids, which would make any network look good."""
    promoted = state.progress.best_iteration > 0
    name, checkpoint = ("best", state.best) if promoted else ("latest", state.latest)
    own = Entrant(name, NO_SEARCH, bool(checkpoint.about.records))
    agent, matches, entrants = gauntlet.factory.playing(checkpoint, 0), {}, {}
    for game in gauntlet.games:
        board = str(game.board)
        seed = derive_seed(state.config.seed, "control", board)
        openings = varied_openings(game, OPENING_PLIES, count, stream(seed))
        entrants[board], control = _control(state, gauntlet, game)
        matches[board] = Match(game, (agent, control), openings, seed)
    played = gauntlet.play(matches)
    pairs = np.concatenate([pair_scores(games.scores) for games in played.values()])
    won, lost = int((pairs > 0.5).sum()), int((pairs < 0.5).sum())
    results = [
        Scoreboard(match, (own, entrants[board])).add(played[board]).result()
        for board, match in matches.items()
    ]
    chance = sign_test(lost, won)
    return Learning(chance <= ERROR_RATE, won, lost, len(pairs), chance, results)


def _control(state: State, gauntlet: Gauntlet, game: Game) -> tuple[Entrant, Agent]:
    """Return the run's first player. If its file is gone, the nearest thing stands in."""
    origin, factory = state.config.init_from, gauntlet.factory
    initial = state.best if state.progress.best_iteration == 0 else _load(_path(state))
    if initial is None and origin:
        initial = _load(find_checkpoint(origin))
    if initial and _same_kind(initial, state.best):
        name = INITIAL if origin else UNTRAINED
        return Entrant(name, NO_SEARCH, bool(initial.about.records)), factory.playing(initial, 0)
    if state.best.about.network:
        fresh = factory.untrained(game, like=state.best)
        return Entrant(UNTRAINED, NO_SEARCH), factory.playing(fresh, 0)
    return Entrant("random"), RandomAgent()


def _same_kind(one: Checkpoint, other: Checkpoint) -> bool:
    kinds = [(own.about.learner, own.about.game.label, own.about.network) for own in (one, other)]
    return kinds[0] == kinds[1]


def _path(state: State) -> Path:
    return Path(state.config.run_dir or "") / FILE


def _load(path: Path | None) -> Checkpoint | None:
    with contextlib.suppress(InputError):
        return Checkpoint.load(path) if path else None
    return None
