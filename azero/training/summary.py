"""The closing measurements of the best player, which the terminal, the report and W&B show."""

import numpy as np

from azero.agents.specs import DEFAULT_SIMULATIONS, minimax_for
from azero.arena.match import Match, Played
from azero.arena.panel import Panel
from azero.arena.results import summarize
from azero.base.seeds import derive_seed, stream
from azero.games.notation import Notation
from azero.tracking.summary import ExamResult, Opening, SampleGame, Summary
from azero.training.state import State


def measure_best(state: State, panel: Panel) -> Summary:
    """Play the best against the baselines, on openings that neither gate nor probe has used."""
    config, alone = state.config, panel.roster.playing(state.best, 0)
    agent, met = panel.roster.playing(state.best, DEFAULT_SIMULATIONS), {}
    if config.summary_games:
        pairs, seed = config.summary_games // 2, derive_seed(config.seed, "summary")
        met = panel.meet(agent, lambda game: ["random", "rules", minimax_for(game)], pairs, 2, seed)
    names = {key: ("best", key.split("/", 1)[1]) for key in met}
    openings = []
    for game in panel.games:
        policy = alone.analyze(game, game.start_batch(1), stream("opening")).policy[0]
        cells = policy[: game.action_planes * game.board.cells]
        grid = cells.reshape(-1, game.board.height, game.board.width).sum(axis=0)
        openings.append(Opening(str(game.board), *game.labels(), np.round(grid, 4).tolist()))
    return Summary(
        iteration=state.progress.iteration,
        best_iteration=state.progress.best_iteration,
        matches=[summarize(match, names[key], played) for key, (match, played) in met.items()],
        exams=[
            ExamResult(
                str(exam.game.board),
                len(exam.positions),
                exam.complete,
                exam.mistake_rate(alone, stream("exam")),
            )
            for exam in (panel.exams if config.summary_games else [])
        ],
        openings=openings,
        games=[
            _sample(match, played, names[key], seat)
            for key, (match, played) in met.items()
            for seat in (0, 1)
            if names[key][1] != "random"
        ],
    )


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
