"""Whether a run learned: a match against the player that it began with."""

import contextlib
from pathlib import Path

import numpy as np

from azero.agents.agent import Agent
from azero.agents.search_options import NO_AIDS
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
from azero.net.checkpoint import INITIAL_FILE, Checkpoint
from azero.net.shipped import find_checkpoint
from azero.run.effort import Effort
from azero.run.judge import Judge
from azero.run.state import State
from azero.run.tracking.summary import INITIAL, UNTRAINED, Learning

OPENING_PLIES = 2
ERROR_RATE = 0.005
"""How often each of the two matches may say that a run learned, though it is no better."""


def keep_initial(state: State) -> None:
    """Store the player that the run begins with, over any that an earlier start left."""
    if state.progress.best_iteration == 0:
        state.best.save(_path(state))


def measure_learning(state: State, judge: Judge, effort: Effort) -> Learning:
    """Play without search. If that shows no lead, search too, as the values may have improved."""
    learning = _meet_start(state, judge, effort.control_pairs, 0)
    if learning.learned or not state.best.about.network:
        return learning
    return _meet_start(state, judge, effort.control_pairs, effort.control_simulations)


def _meet_start(state: State, judge: Judge, count: int, simulations: int) -> Learning:
    """Play `count` pairs on each board, without aids, which would make any network look good."""
    gauntlet, search = judge.gauntlet, judge.describe(simulations, NO_AIDS)

    def player(name: str, checkpoint: Checkpoint | None) -> tuple[Entrant, Agent]:
        if checkpoint is None:
            return Entrant(name), RandomAgent()
        entrant = Entrant(name, search, bool(checkpoint.about.records))
        return entrant, gauntlet.factory.playing(checkpoint, simulations, NO_AIDS)

    promoted = state.progress.best_iteration > 0
    own, agent = player("best", state.best) if promoted else player("latest", state.latest)
    matches, entrants = {}, {}
    for game in gauntlet.games:
        board = str(game.board)
        seed = derive_seed(state.config.seed, "control", board)
        openings = varied_openings(game, OPENING_PLIES, count, stream(seed))
        entrants[board], control = player(*_control(state, gauntlet, game))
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


def _control(state: State, gauntlet: Gauntlet, game: Game) -> tuple[str, Checkpoint | None]:
    """Return the run's first player. If its file is gone, the nearest thing stands in."""
    origin = state.config.init_from
    initial = state.best if state.progress.best_iteration == 0 else _load(_path(state))
    if initial is None and origin:
        initial = _load(find_checkpoint(origin))
    if initial and _same_kind(initial, state.best):
        return INITIAL if origin else UNTRAINED, initial
    if state.best.about.network:
        return UNTRAINED, gauntlet.factory.untrained(game, like=state.best)
    return "random", None


def _same_kind(one: Checkpoint, other: Checkpoint) -> bool:
    kinds = [(own.about.learner, own.about.game.label, own.about.network) for own in (one, other)]
    return kinds[0] == kinds[1]


def _path(state: State) -> Path:
    return Path(state.config.run_dir or "") / INITIAL_FILE


def _load(path: Path | None) -> Checkpoint | None:
    with contextlib.suppress(InputError):
        return Checkpoint.load(path) if path else None
    return None
