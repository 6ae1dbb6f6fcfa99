"""The closing measurements of the best player, which the terminal, the report and W&B show."""

import numpy as np

from azero.agents.agent import Agent
from azero.agents.baselines import random_and_baselines
from azero.agents.spec import Entrant, Spec
from azero.arena.exact.exam import sampled_mistake_rate
from azero.arena.gate.gauntlet import Gauntlet
from azero.arena.matches.match import Match, Played
from azero.arena.matches.results import MatchResult
from azero.arena.matches.scoreboard import Scoreboard
from azero.arena.openings.balanced import drawn_openings, level_openings, network_judge
from azero.arena.openings.random_moves import Openings, random_openings
from azero.base.seeds import derive_seed, stream
from azero.games.game import Game
from azero.games.notation import Notation
from azero.net.checkpoint import Checkpoint
from azero.run.control import measure_learning
from azero.run.effort import Effort, closing_effort
from azero.run.judge import Judge
from azero.run.state import State
from azero.run.tracking import console, wording
from azero.run.tracking.summary import ExamResult, Opening, SampleGame, Summary

_OPENING_PLIES = 2
_SLOW_TO_SOLVE, _LATER_START = 20, 4
"""On a solved board of more cells, games start later: minimax spends most on the first moves."""
_EXAM_POSITIONS = 500


def measure_best(state: State, judge: Judge) -> Summary:
    """Measure whether the run learned, and its best player against baselines and perfect play."""
    gauntlet, progress = judge.gauntlet, state.progress
    alone = gauntlet.factory.playing(state.best, 0)
    policies = [_first_move(alone, game) for game in gauntlet.games if _is_plain(game)]
    if not state.config.summary_games:
        return Summary(progress.iteration, progress.best_iteration, [], [], policies, [])
    effort = closing_effort(state, gauntlet.games)
    if effort.summary_games < state.config.summary_games:
        console.say(
            "The closing matches are smaller than usual, to fit this run's budget. "
            f"summary_games={state.config.summary_games} plays them in full."
        )
    results, games = _meet_baselines(state, judge, effort)
    exams = [_exam(alone, gauntlet, game) for game in gauntlet.games if game.solvable]
    learning = measure_learning(state, judge, effort)
    return Summary(
        progress.iteration, progress.best_iteration, results, exams, policies, games, learning
    )


def _meet_baselines(
    state: State, judge: Judge, effort: Effort
) -> tuple[list[MatchResult], list[SampleGame]]:
    gauntlet, seed = judge.gauntlet, derive_seed(state.config.seed, "summary")
    pairs, best = effort.summary_games // 2, state.best
    openings = {game: _openings(gauntlet, game, best, pairs, seed) for game in gauntlet.games}
    agent = gauntlet.factory.playing(best, effort.summary_simulations)
    own = Entrant("best", judge.describe(effort.summary_simulations), bool(best.about.records))
    matches = gauntlet.matches(agent, random_and_baselines, openings, seed)
    results, samples = [], []
    for key, played in gauntlet.play(matches).items():
        opponent = key.split("/", 1)[1]
        results.append(Scoreboard(matches[key], (own, Entrant(opponent))).add(played).result())
        if opponent != "random" and _is_plain(matches[key].game):
            samples += [_sample(matches[key], played, (own.name, opponent), s) for s in (0, 1)]
    return results, samples


def _openings(gauntlet: Gauntlet, game: Game, best: Checkpoint, pairs: int, seed: int) -> Openings:
    """Return balanced openings where the game has them, and else random ones."""
    rng, settings = stream(seed, str(game.board)), gauntlet.factory.settings
    own = Spec("best", "checkpoint", checkpoint=best, source="best")
    trained = [own] if best.about.iteration else []
    if game.solvable:
        plies = _LATER_START if game.board.cells > _SLOW_TO_SOLVE else _OPENING_PLIES
        if drawn := drawn_openings(game, plies, pairs, rng):
            return drawn
    elif game.is_duel and (judge := network_judge(game, settings, trained)):
        return level_openings(game, _OPENING_PLIES, pairs, rng, settings, judge)
    return random_openings(game, _OPENING_PLIES, pairs, rng)


def _exam(agent: Agent, gauntlet: Gauntlet, game: Game) -> ExamResult:
    """Examine on all positions of a small board, or else on a sample that the gate never sees."""
    board, exam = str(game.board), gauntlet.exams.get(game)
    if exam:
        return ExamResult(
            board, len(exam.positions), True, exam.mistake_rate(agent, stream("exam"))
        )
    positions, rate = sampled_mistake_rate(game, agent, _EXAM_POSITIONS, stream("closing exam"))
    return ExamResult(board, positions, False, rate, held_out=True)


def _is_plain(game: Game) -> bool:
    """Tell whether the report can draw a game: a duel on a grid."""
    return game.is_duel and game.as_text(game.start()) is None


def _first_move(agent: Agent, game: Game) -> Opening:
    policy = agent.analyze(game, game.start_batch(1), stream("opening")).policy[0]
    cells = policy[: game.action_planes * game.board.cells]
    grid = cells.reshape(-1, game.board.height, game.board.width).sum(axis=0)
    return Opening(str(game.board), *game.labels(), np.round(grid, 4).tolist())


def _sample(match: Match, played: Played, names: tuple[str, str], row: int) -> SampleGame:
    game, moves = match.game, played.ends.moves(row)
    notation, states = Notation(game), [game.start()]
    for move in moves:
        states.append(game.step(states[-1], move))
    return SampleGame(
        board=str(game.board),
        first=names[row],
        second=names[1 - row],
        result=game.result(states[-1]) or 0,
        moves=notation.write(moves).split(),
        frames=["".join(notation.marks(state)) for state in states],
    )


def show_summary(state: State, summary: Summary) -> None:
    """Print the closing table."""
    progress = state.progress
    console.say(f"\n{summary.headline}")
    if summary.learning:
        console.say("\n" + wording.closing_table(summary.learning.matches))
        console.say(summary.learning.units)
    console.say(
        f"\nThe best player is from iteration {progress.best_iteration} of {progress.iteration}, "
        f"which took {wording.clock(progress.row['time/seconds'])}."
    )
    if summary.matches:
        console.say("\n" + wording.closing_table(summary.matches))
    if summary.exams:
        console.say("\n" + "\n".join(map(str, summary.exams)))
