"""The closing measurements: whether a run learned, and how strong its best player is."""

import contextlib
from pathlib import Path

import numpy as np

from azero.agents.agent import Agent
from azero.agents.baselines import RandomAgent, random_and_baselines
from azero.agents.settings import NO_AIDS
from azero.agents.spec import Entrant, Spec
from azero.arena.exact import sampled_mistake_rate
from azero.arena.gauntlet import Gauntlet
from azero.arena.match import Match, Played, pair_scores
from azero.arena.openings import (
    Openings,
    drawn_openings,
    level_openings,
    network_judge,
    random_openings,
    varied_openings,
)
from azero.arena.results import MatchResult, Scoreboard
from azero.arena.statistics import sign_test
from azero.base.arrays import derive_seed, stream
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.notation import Notation
from azero.net.checkpoint import INITIAL_FILE, Checkpoint, find_checkpoint
from azero.run.evaluation.effort import Effort, closing_effort
from azero.run.evaluation.judge import Judge
from azero.run.state import State
from azero.run.tracking import console, wording
from azero.run.tracking.summary import (
    INITIAL,
    UNTRAINED,
    ExamResult,
    Learning,
    Opening,
    SampleGame,
    Summary,
)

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
    iterations = progress.iteration, progress.best_iteration
    return Summary(*iterations, results, exams, policies, games, learning)


def _meet_baselines(
    state: State, judge: Judge, effort: Effort
) -> tuple[list[MatchResult], list[SampleGame]]:
    gauntlet = judge.gauntlet
    seed = derive_seed(state.config.seed, "summary")
    pairs = effort.summary_games // 2
    best = state.best
    openings = {game: _openings(gauntlet, game, best, pairs, seed) for game in gauntlet.games}
    agent = gauntlet.factory.playing(best, effort.summary_simulations)
    search = judge.describe(state, effort.summary_simulations)
    entrant = Entrant("best", search, bool(best.about.records))
    matches = gauntlet.matches(agent, random_and_baselines, openings, seed)
    results, samples = [], []
    for key, played in gauntlet.play(matches).items():
        opponent = key.split("/", 1)[1]
        results.append(Scoreboard(matches[key], (entrant, Entrant(opponent))).add(played).result())
        if opponent != "random" and _is_plain(matches[key].game):
            samples += [_sample(matches[key], played, (entrant.name, opponent), s) for s in (0, 1)]
    return results, samples


def _openings(gauntlet: Gauntlet, game: Game, best: Checkpoint, pairs: int, seed: int) -> Openings:
    """Return balanced openings where the game has them, and else random ones."""
    rng = stream(seed, str(game.board))
    spec = Spec("best", "checkpoint", checkpoint=best, source="best")
    trained = [spec] if best.about.iteration else []
    if game.solvable:
        plies = _LATER_START if game.board.cells > _SLOW_TO_SOLVE else _OPENING_PLIES
        if drawn := drawn_openings(game, plies, pairs, rng):
            return drawn
    elif game.is_duel and (judge := network_judge(game, gauntlet.factory.settings, trained)):
        return level_openings(game, _OPENING_PLIES, pairs, rng, gauntlet.factory.settings, judge)
    return random_openings(game, _OPENING_PLIES, pairs, rng)


def _exam(agent: Agent, gauntlet: Gauntlet, game: Game) -> ExamResult:
    """Examine on all positions of a small board, or else on a sample that the gate never sees."""
    board, exam = str(game.board), gauntlet.exams.get(game)
    if exam:
        rate = exam.mistake_rate(agent, stream("exam"))
        return ExamResult(board, len(exam.positions), True, rate)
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
    game = match.game
    moves = played.ends.moves(row)
    notation = Notation(game)
    states = [game.start()]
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


OPENING_PLIES = 2
ERROR_RATE = 0.005
"""How often each of the two matches may say that a run learned, though it is no better."""


def measure_learning(state: State, judge: Judge, effort: Effort) -> Learning:
    """Play without search. If that shows no lead, search too, as the values may have improved."""
    learning = _meet_start(state, judge, effort.control_pairs, 0)
    if learning.learned or not state.best.about.network:
        return learning
    return _meet_start(state, judge, effort.control_pairs, effort.control_simulations)


def _meet_start(state: State, judge: Judge, count: int, simulations: int) -> Learning:
    """Play `count` pairs on each board, without aids, which would make any network look good."""
    search = judge.describe(state, simulations, NO_AIDS)

    def player(name: str, checkpoint: Checkpoint | None) -> tuple[Entrant, Agent]:
        if checkpoint is None:
            return Entrant(name), RandomAgent()
        entrant = Entrant(name, search, bool(checkpoint.about.records))
        return entrant, judge.gauntlet.factory.playing(checkpoint, simulations, NO_AIDS)

    promoted = state.progress.best_iteration > 0
    tested, agent = player("best", state.best) if promoted else player("latest", state.latest)
    matches, entrants = {}, {}
    for game in judge.gauntlet.games:
        board = str(game.board)
        seed = derive_seed(state.config.seed, "control", board)
        openings = varied_openings(game, OPENING_PLIES, count, stream(seed))
        entrants[board], control = player(*_control(state, judge.gauntlet, game))
        matches[board] = Match(game, (agent, control), openings, seed)
    played = judge.gauntlet.play(matches)
    pairs = np.concatenate([pair_scores(games.scores) for games in played.values()])
    won, lost = int((pairs > 0.5).sum()), int((pairs < 0.5).sum())
    results = [
        Scoreboard(match, (tested, entrants[board])).add(played[board]).result()
        for board, match in matches.items()
    ]
    chance = sign_test(lost, won)
    return Learning(chance <= ERROR_RATE, won, lost, len(pairs), chance, results)


def _control(state: State, gauntlet: Gauntlet, game: Game) -> tuple[str, Checkpoint | None]:
    """Return the run's first player. If its file is gone, the nearest thing stands in."""
    origin = state.config.init_from
    path = Path(state.config.run_dir or "") / INITIAL_FILE
    initial = state.best if state.progress.best_iteration == 0 else _load(path)
    if initial is None and origin:
        initial = _load(find_checkpoint(origin))
    if initial and _same_kind(initial, state.best):
        return INITIAL if origin else UNTRAINED, initial
    if state.best.about.network:
        return UNTRAINED, gauntlet.factory.untrained(game, like=state.best)
    return "random", None


def _same_kind(one: Checkpoint, other: Checkpoint) -> bool:
    kinds = [(about.learner, about.game.label, about.network) for about in (one.about, other.about)]
    return kinds[0] == kinds[1]


def _load(path: Path | None) -> Checkpoint | None:
    with contextlib.suppress(InputError):
        return Checkpoint.load(path) if path else None
    return None
