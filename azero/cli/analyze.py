"""`azero analyze`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent, Analysis, History
from azero.agents.factory import AgentFactory
from azero.agents.playing import play_games
from azero.agents.settings import PlayerSettings, PlayerSpec
from azero.agents.spec import Spec, read_spec
from azero.base.arrays import Rng, stream
from azero.base.errors import InputError
from azero.base.files import out_file, user_path, write_together
from azero.cli.answers import ANSWERS, Answers
from azero.cli.command import Command
from azero.games.abilities import repeats
from azero.games.catalog import named_by
from azero.games.game import Game
from azero.games.minimax import OutOfReachError
from azero.games.notation import START, Notation
from azero.games.positions import Positions, random_positions, roll
from azero.games.records.cells import write_board
from azero.games.records.lines import is_another_form
from azero.games.records.reader import left_out, read_games, read_position, require_open
from azero.games.records.record import Record, positions_of
from azero.run.tracking import console
from azero.workers.cluster import ClusterSettings
from azero.workers.workers import InProcess

T = TypeVar("T")

USAGE = """
    usage: azero analyze player=SPEC [position=MOVES | positions=FILE] [key=value ...]

    Ask a player for its move, policy and value. `azero arena --help` lists the players.

      azero analyze player=minimax board=3x3 'position=b2 a2'
      azero analyze player=runs/sizes:0 board=3x3 positions=mine.txt out=answers.jsonl
      azero analyze player=gomoku15 positions=game.sgf every_move=true
"""
MAX_POSITIONS = 200_000
_PER_TASK = 250


class AnalyzeConfig(ClusterSettings, PlayerSettings):
    """A player, and the positions to ask it about."""

    player: PlayerSpec = None
    """A player spec."""
    board: str | None = None
    """The board, such as 8x8k5. By default those that the file names, or the checkpoint's first."""
    position: str | None = None
    """The moves from the start, such as 'b2 a1', or a FEN. By default the start, written -."""
    positions: str | None = Field(default=None, min_length=1)
    """A list or table of positions, game records (SGF, PGN, EPD, .psq), or an arena's folder."""
    instances: str | None = Field(default=None, min_length=1)
    """Such a file for a game for one. The player also plays each to its end, and a column optimum
    or cost gives its gap."""
    every_move: bool = False
    """Answer for all the positions of each game, and not just for its last."""
    out: str | None = Field(default=None, min_length=1)
    """A file for the answers, one JSON line each. By default a file's answers go to stdout."""

    @property
    def file(self) -> str | None:
        return self.positions or self.instances


def analyze(config: AnalyzeConfig) -> None:
    """Analyze one position or a file of them."""
    if not config.player:
        raise InputError("name the player, as in player=minimax or player=runs/NAME")
    keys = "position", "positions", "instances"
    given = [key for key in keys if getattr(config, key) is not None]
    if len(given) > 1:
        raise InputError(f"give {given[0]} or {given[1]}, not both.")
    spec = read_spec(config.player)
    path = user_path(config.file) if config.file else None
    factory = _factory(config, spec, path)
    games = factory.games
    if config.instances and games[0].seats > 1:
        raise InputError(
            f"{games[0].name} is no game for one. In place of instances, give positions."
        )
    if not repeats(games[0]):
        console.warn(
            f"{games[0].name} does not repeat for a seed, so the same moves may lead elsewhere."
        )
    records = _from_file(path, games, config) if path else [_typed(config, games[0])]
    out = out_file(config.out, config.file, spec.path, kind=ANSWERS) if config.out else None
    answers = Answers(_positions(records, config.every_move), spec.text, factory.describe(spec))
    waiting = [row for row, one in enumerate(answers.records) if not (one.over or one.by_chance)]
    for rows, analysis in _in_batches(_ask, waiting, answers.records, config, factory, spec):
        answers.add(rows, analysis)
    has_optima = any(record.told.optimum is not None for record in records)
    plays_out = bool(config.instances) or (has_optima and not config.every_move)
    every_row = range(len(answers.records)) if plays_out else ()
    for rows, ends in _in_batches(_play_out, every_row, answers.records, config, factory, spec):
        answers.add_solutions(rows, ends)
    if out:
        write_together({out: (line + "\n" for line in answers.lines())})
    if not path and not config.every_move:
        console.say(answers.picture())
    elif out:
        console.say(f"Wrote {len(answers.records):,} answers of {answers.by} to {out}")
    else:
        for line in answers.lines():
            console.say(line)
    sum_up = console.say if out else console.remark  # else stdout holds JSON lines alone
    if any(record.best_moves for record in records):
        sum_up(answers.mistakes())
    if plays_out:
        sum_up(answers.returns())


def _factory(config: AnalyzeConfig, spec: Spec, path: Path | None) -> AgentFactory:
    """Take the game and the boards from the user, or from the file, or from the checkpoint."""
    boards = [config.board] if config.board else []
    if path:
        game = spec.checkpoint.game_for(spec.text, config.game) if spec.checkpoint else config.game
        game, named = named_by(path, game)
        config = config.model_copy(update={"game": game})
        boards = boards or named
    return AgentFactory([spec], config, boards)


def _from_file(path: Path, games: Sequence[Game], config: AnalyzeConfig) -> list[Record]:
    records = read_games(path, *games, fixed=config.game.arguments)
    for note in left_out(path, records):
        console.remark(note)
    return records


def _typed(config: AnalyzeConfig, game: Game) -> Record:
    text = config.position or _opening_rolls(game, stream(config.seed, "dice"))
    try:
        record = read_position(text, Notation(game))
        if record.told.moves == text and is_another_form(text, game):
            console.remark(
                "Each number was played as a move. A last number is read as a score only in a file."
            )
        return record if config.every_move else require_open(record)
    except InputError as error:
        raise InputError(f"position: {error}") from None


def _opening_rolls(game: Game, rng: Rng) -> str:
    """Spell the start, after any dice that come before the first move."""
    position = random_positions(game, np.zeros(1, int), rng)
    start = position.states[0]
    while game.by_chance(position.states)[0]:
        position = position.after(game, roll(game, position.states, rng.random(1)))
    names = Notation(game).names_of(position.moves(0), start)
    instance = [write_board(game, start)] if game.has_random_start else []
    text = " ".join(instance + names) or START
    if text != START:
        console.remark(f"The game starts with chance, which gave: {text}")
    return text


def _positions(records: list[Record], every_move: bool) -> list[Record]:
    finished = [record for record in records if record.over]
    count = len(records) - len(finished)
    if every_move:
        count += sum(len(record.played) for record in records)
    if count > MAX_POSITIONS:
        raise InputError(
            f"that is {count:,} positions to analyze, and the limit is {MAX_POSITIONS:,}. "
            "Split the file."
        )
    if every_move:
        return [position for record in records for position in record.every_position()]
    if finished:
        console.remark(
            f"The game is over in {len(finished):,} of {len(records):,} positions, first at "
            f"{finished[0].told.place}, so their answers have a result and no move. "
            "every_move=true analyzes the positions before them."
        )
    return records


def _in_batches(
    work: Callable[[Agent, Game, Positions, Rng, History], T],
    chosen: Iterable[int],
    records: list[Record],
    config: AnalyzeConfig,
    factory: AgentFactory,
    spec: Spec,
) -> Iterator[tuple[list[int], T]]:
    """Let the player work on the `chosen` rows of `records`. Yield each batch's rows and result."""
    batches = []
    tasks = []
    by_game = defaultdict(list)
    for row in chosen:
        by_game[records[row].game].append(row)
    for game, rows in by_game.items():
        agent = factory.agent(spec, game)
        for start in range(0, len(rows), _PER_TASK):
            batches.append(rows[start : start + _PER_TASK])
            batch = [records[row] for row in batches[-1]]
            positions = positions_of(batch)
            rng = stream(config.seed, start)
            history = positions.history if all(r.set_up is None for r in batch) else None
            tasks.append(partial(work, agent, game, positions, rng, history))
    if not tasks:
        return
    device = factory.device if spec.uses_network else "cpu"
    workers = config.start_workers(device) if len(tasks) > 1 else InProcess()
    with workers, console.Bar("analyzing", len(tasks)) as bar:
        results = workers.map(tasks)
        for rows in batches:
            try:
                result = next(results)
            except OutOfReachError as error:
                place = records[rows[error.row]].told.place
                where = f"{config.file}, {place}: " if place else ""
                raise InputError(f"{where}{error}") from None
            yield rows, result
            bar.advance(1)


def _ask(agent: Agent, game: Game, positions: Positions, rng: Rng, history: History) -> Analysis:
    with closing(agent):
        return agent.analyze(game, positions.states, rng, history)


def _play_out(agent: Agent, game: Game, starts: Positions, rng: Rng, history: History) -> Positions:
    seats = np.zeros((len(starts), 1), int)
    with closing(agent):
        ends = play_games(game, (agent, agent), starts, seats, rng, rng.spawn(len(starts)))
        return Positions.join(list(ends))


COMMAND = Command("analyze", USAGE, AnalyzeConfig, analyze, ("game", "search"))
