"""The probe: the latest player meets fixed opponents, and now and then its earlier selves."""

import math
from collections.abc import Mapping

import numpy as np

from azero.agents.agent import Agent
from azero.agents.settings import NO_AIDS
from azero.arena.gauntlet import Gauntlet
from azero.arena.match import Match, Played, own_returns, pair_scores
from azero.arena.openings import varied_openings
from azero.arena.statistics import Z95, Meeting, elo_of, fit_elo, mean_interval
from azero.base.arrays import Array, derive_seed, nest, stream, unnest
from azero.net.checkpoint import Checkpoint
from azero.run.state import State
from azero.run.tracking.metrics import Row

_SEED, _PLIES = 0, 2
_GROWTH = 1.5
"""A run is rated again once it is so many times as long. So ever less of its time goes to that."""
_RIVALS = 2
"""The earlier selves that it meets. They are the last that were rated."""
_PROBES_PER_UNIT, _MOST_UNITS = 2, 8
"""A rating plays a unit of `probe.games` for every so many probes since the last rating."""
_LOPSIDED = 0.9
"""A score of this or more shows a large gain, but not how large."""
_TELLING = (0.2, 0.8)
"""A score against a baseline beyond this has levelled off, and would only flatten the curve."""


def start_curve(state: State) -> None:
    """Make the present player the zero of the run's strength curve, unless it has one."""
    if state.config.probe.every and not state.rival_weights:
        state.progress.zero_iteration = state.progress.iteration
        state.rival_weights = nest(str(state.progress.iteration), state.latest_weights)


def probe(state: State, gauntlet: Gauntlet, last: bool) -> Row:
    """Return the probe's scores, and the run's strength if that is due."""
    config = state.config.probe
    agent = _player(state.latest, state, gauntlet)
    openings = gauntlet.random_openings(config.games // 2, _PLIES, _SEED)
    matches = gauntlet.matches(agent, lambda _: config.opponents, openings, _SEED)
    played = gauntlet.play(matches)
    row = _scores(played, gauntlet, config.opponents)
    if gauntlet.games[0].has_returns:
        returns = [own_returns(matches[key].game, games) for key, games in played.items()]
        row["probe/return"] = float(np.concatenate(returns).mean())
        if gauntlet.games[0].seats == 1:
            return row | _return_with_band(returns)
    if _rating_is_due(state, last):
        _count_baselines(state, played, gauntlet)
        _meet_rivals(state, agent, gauntlet)
        row |= _elo_with_band(state)
    return row


def _player(checkpoint: Checkpoint, state: State, gauntlet: Gauntlet) -> Agent:
    return gauntlet.factory.playing(checkpoint, state.config.probe.simulations, NO_AIDS)


def _scores(played: Mapping[str, Played], gauntlet: Gauntlet, opponents: list[str]) -> Row:
    row = {f"probe/{key}": float(games.scores.mean()) for key, games in played.items()}
    for game in gauntlet.games:
        scores = np.concatenate([played[f"{game.board}/{spec}"].scores for spec in opponents])
        row[f"elo/{game.board}"] = elo_of(float(scores.mean()), len(scores))
    everything = np.concatenate([games.scores for games in played.values()])
    score = float(everything.mean())
    return row | {"probe/score": score, "probe/elo": elo_of(score, len(everything))}


def _return_with_band(by_match: list[Array]) -> Row:
    """The matches share their openings, so only one match's games count as independent."""
    returns = np.concatenate(by_match)
    independent = len(by_match[0])
    row = {"strength/return": float(returns.mean())}
    if independent > 1:
        low, high = mean_interval(returns, independent)
        row |= {"strength/return_low": low, "strength/return_high": high}
    return row


def _rivals(state: State) -> list[int]:
    return sorted({int(key.partition("/")[0]) for key in state.rival_weights})


def _rating_is_due(state: State, last: bool) -> bool:
    """The probe of the first iteration rates nothing, as there is too little to find."""
    iteration = state.progress.iteration
    before = _rivals(state)[-1]
    regular = iteration % state.config.probe.every == 0 and iteration >= _GROWTH * before
    return iteration > before and (last or regular)


def _count_baselines(state: State, played: Mapping[str, Played], gauntlet: Gauntlet) -> None:
    for spec in dict.fromkeys(state.config.probe.opponents):
        scores = [pair_scores(played[f"{game.board}/{spec}"].scores) for game in gauntlet.games]
        meeting = Meeting.of(_name(state.progress.iteration), spec, np.concatenate(scores))
        if _TELLING[0] <= meeting.score <= _TELLING[1]:
            state.progress.meetings.append(meeting)


def _meet_rivals(state: State, agent: Agent, gauntlet: Gauntlet) -> None:
    """Play the earlier selves. Then the latest player takes the place of the oldest."""
    config = state.config.probe
    iteration = state.progress.iteration
    rivals = _rivals(state)
    probes = (iteration - rivals[-1]) // config.every
    units = min(_MOST_UNITS, max(1, probes // _PROBES_PER_UNIT))
    pairs = max(1, units * config.games // 2 // len(rivals))
    weights = {rival: unnest(str(rival), state.rival_weights) for rival in rivals}
    matches = {}
    for rival in rivals:
        opponent = _player(Checkpoint(state.latest.about, weights[rival]), state, gauntlet)
        for game in gauntlet.games:
            key = f"{rival}/{game.board}"
            seed = derive_seed(state.config.seed, "strength", iteration, key)
            openings = varied_openings(game, _PLIES, pairs, stream(seed))
            matches[key] = Match(game, (agent, opponent), openings, seed)
    played = gauntlet.play(matches)
    for rival in rivals:
        scores = [pair_scores(played[f"{rival}/{game.board}"].scores) for game in gauntlet.games]
        meeting = Meeting.of(_name(iteration), _name(rival), np.concatenate(scores))
        state.progress.meetings.append(meeting)
    if meeting.score >= _LOPSIDED:  # against the newest rival
        state.progress.leap_iteration = iteration
    weights[iteration] = state.latest_weights
    state.rival_weights = {}
    for rival in list(weights)[-_RIVALS:]:
        state.rival_weights |= nest(str(rival), weights[rival])


def _elo_with_band(state: State) -> Row:
    """Rate the latest player by all meetings so far.

    The size of a leap is so uncertain that it would hide all later gains in the band. It shifts
    every later point alike, so the band is that of the lead over the player of the last leap.
    """
    progress = state.progress
    scale = fit_elo([Meeting(*stored) for stored in progress.meetings])
    latest = _name(progress.iteration)
    certain = max(progress.zero_iteration, progress.leap_iteration)
    elo, _ = scale.gap(latest, _name(progress.zero_iteration))
    _, variance = scale.gap(latest, _name(certain))
    reach = Z95 * math.sqrt(variance)
    return {
        "strength/elo": round(elo, 1),
        "strength/elo_low": round(elo - reach, 1),
        "strength/elo_high": round(elo + reach, 1),
        "strength/zero": progress.zero_iteration,
    }


def _name(iteration: int) -> str:
    return f"itself in iteration {iteration}"
