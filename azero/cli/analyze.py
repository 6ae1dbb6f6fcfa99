"""`azero analyze`, which words a player's answers as JSON lines, a picture and a summary."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent, Analysis, History
from azero.agents.counting import agreed_result
from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings, PlayerSpec
from azero.agents.spec import Spec, read_spec
from azero.base.arrays import Array, Rng, stream
from azero.base.errors import InputError, clip
from azero.base.files import FileKind, out_file, user_path, write_together
from azero.cli.command import Command
from azero.games.catalog import named_by
from azero.games.game import Game
from azero.games.minimax import OutOfReachError
from azero.games.notation import START, Notation
from azero.games.positions import Positions, roll
from azero.games.records.lines import is_another_form
from azero.games.records.reader import left_out, read_games, read_position, require_open
from azero.games.records.record import Record, positions_of
from azero.games.records.saved_games import settings_entry
from azero.run.tracking import console
from azero.workers.cluster import ClusterSettings
from azero.workers.workers import InProcess

ANSWERS = FileKind("an analysis", rb'\A\{"position": "[^\n]*", "move": [^\n]*, "policy": \{')


class Answers:
    """One answer for each of `records`. It is the result or the odds where nobody moves."""

    def __init__(self, records: list[Record], player: str, search: str) -> None:
        self.records = records
        self.player = player
        self.search = search
        self.by = f"{player} ({search})" if search else player
        """The player with its simulations and aids."""
        games = {record.game.board: record.game for record in records}
        self._notations = {board: Notation(game) for board, game in games.items()}
        self._found: dict[int, tuple[Analysis, int]] = {}

    def add(self, rows: list[int], analysis: Analysis) -> None:
        """Take the player's view of the records at `rows`."""
        self._found |= {row: (analysis, index) for index, row in enumerate(rows)}

    def lines(self) -> Iterator[str]:
        return (json.dumps(self._answer(row)) for row in range(len(self.records)))

    def _answer(self, row: int) -> dict[str, Any]:
        record = self.records[row]
        notation = self._notations[record.game.board]
        if record.over:
            answer = _outcome(record)
        elif record.by_chance:
            odds = {name: round(p, 6) for name, p in notation.odds(record.state).items()}
            answer = {"move": None, "policy": {}, "value": None, "odds": odds}
        else:
            answer = _view(record, notation, *self._found[row])
        return {
            "position": record.write(notation),
            **answer,
            "game": record.game.name,
            "board": str(record.game.board),
            **settings_entry(record.game),
            "place": record.told.place or None,
            "player": self.player,
            "search": self.search or None,
        }

    def picture(self) -> str:
        """Draw the first position, with the policy on the board."""
        record, (analysis, _) = self.records[0], self._found[0]
        game = record.game
        notation = self._notations[record.game.board]
        policy = analysis.policy[0]
        likely = [int(a) for a in np.argsort(-policy, kind="stable") if policy[a] >= 0.005]
        state = record.state
        placed = likely if game.action_planes == 1 else []
        notes = {at[1]: f"{policy[a]:.0%}" for a in placed if (at := game.move_cells(state, a))}
        mover = notation.side(game.to_move(state))
        value = "none"
        if analysis.values is not None and game.has_returns:
            value = f"{analysis.values[0] * game.return_scale:+z.4g} still to come for {mover}"
        elif analysis.values is not None:
            value = f"{float(analysis.values[0]) + 0.0:+.2f} for {mover}"
        shares = ", ".join(f"{notation.name(state, a)} {policy[a]:.0%}" for a in likely[:9])
        komi = game.rule_settings().get("komi")
        rules = f"{game.name} {game.board}" + ("" if komi is None else f", komi {komi:g}")
        lines = [
            f"{rules}, {mover} to move\n",
            notation.draw(record.state, notes) + "\n",
            f"player     {self.by}",
            f"move       {notation.name(state, analysis.actions[0])}",
            f"value      {value}",
            f"policy     {shares}",
            f"best line  {notation.write(analysis.line or analysis.actions[:1], state)}",
        ]
        return "\n".join(lines)

    def mistakes(self) -> str:
        """Return a table of the moves that were none of the best, by set."""
        sets = defaultdict(list)
        everything = []
        for row, (analysis, index) in self._found.items():
            record = self.records[row]
            if record.best_moves:
                everything.append(analysis.actions[index] not in record.best_moves)
                if record.told.group is not None:
                    sets[clip(record.told.group) or "(none)"].append(everything[-1])
        rows = [
            (name, len(wrong), sum(wrong), f"{np.mean(wrong):.2%}")
            for name, wrong in [*sets.items(), ("all", everything)]
        ]
        table = console.table(["set", "positions", "mistakes", "mistake rate"], rows)
        return f"Mistakes of {self.by}\n{table}"


def _view(record: Record, notation: Notation, analysis: Analysis, index: int) -> dict[str, Any]:
    policy = analysis.policy[index]
    legal = notation.legal_moves(record.state)
    return {
        "move": notation.name(record.state, analysis.actions[index]),
        "policy": {name: round(float(policy[action]), 8) for name, action in legal.items()},
        "value": None if analysis.values is None else round(float(analysis.values[index]), 6) + 0.0,
    }


def _outcome(record: Record) -> dict[str, Any]:
    if record.game.has_returns:
        returns = record.game.returns_batch(record.state[None])[0].tolist()
        points = {"result": record.result, "returns": returns}
        return {"move": None, "policy": {}, "value": 0.0, **points}
    result = agreed_result(record) or 0
    value = result * (1 - 2 * record.game.to_move(record.state))
    return {"move": None, "policy": {}, "value": float(value), "result": result}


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
    every_move: bool = False
    """Answer for all the positions of each game, and not just for its last."""
    out: str | None = Field(default=None, min_length=1)
    """A file for the answers, one JSON line each. By default a file's answers go to stdout."""


def analyze(config: AnalyzeConfig) -> None:
    """Analyze one position or a file of them."""
    if not config.player:
        raise InputError("name the player, as in player=minimax or player=runs/NAME")
    if config.position is not None and config.positions:
        raise InputError("give position or positions, not both.")
    spec = read_spec(config.player)
    path = user_path(config.positions) if config.positions else None
    factory = _factory(config, spec, path)
    games = factory.games
    records = _from_file(path, games, config) if path else [_typed(config, games[0])]
    out = out_file(config.out, config.positions, spec.path, kind=ANSWERS) if config.out else None
    answers = Answers(_positions(records, config.every_move), spec.text, factory.describe(spec))
    for rows, analysis in _analyses(config, factory, spec, answers.records):
        answers.add(rows, analysis)
    if out:
        write_together({out: (line + "\n" for line in answers.lines())})
    if not path and not config.every_move:
        console.say(answers.picture())
    elif out:
        console.say(f"Wrote {len(answers.records):,} answers of {answers.by} to {out}")
    else:
        for line in answers.lines():
            console.say(line)
    if any(record.best_moves for record in records):
        # Without `out`, stdout holds JSON lines and nothing else.
        (console.say if out else console.remark)(answers.mistakes())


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
    position = Positions.start(game)
    while game.by_chance(position.states)[0]:
        position = position.after(game, roll(game, position.states, rng.random(1)))
    text = Notation(game).write(position.moves(0))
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


def _analyses(
    config: AnalyzeConfig, factory: AgentFactory, spec: Spec, records: list[Record]
) -> Iterator[tuple[list[int], Analysis]]:
    """Ask the player about the unfinished positions. Yield their rows with each batch's answer."""
    batches = []
    tasks = []
    by_game = defaultdict(list)
    for row, record in enumerate(records):
        if not (record.over or record.by_chance):
            by_game[record.game].append(row)
    for game, rows in by_game.items():
        agent = factory.agent(spec, game)
        for start in range(0, len(rows), _PER_TASK):
            batches.append(rows[start : start + _PER_TASK])
            batch = [records[row] for row in batches[-1]]
            positions = positions_of(batch)
            rng = stream(config.seed, start)
            history = positions.history if all(r.set_up is None for r in batch) else None
            tasks.append(partial(_ask, agent, game, positions.states, rng, history))
    device = factory.device if spec.uses_network else "cpu"
    workers = config.start_workers(device) if len(tasks) > 1 else InProcess()
    with workers, console.Bar("analyzing", len(tasks)) as bar:
        results = workers.map(tasks)
        for rows in batches:
            try:
                analysis = next(results)
            except OutOfReachError as error:
                place = records[rows[error.row]].told.place
                where = f"{config.positions}, {place}: " if place else ""
                raise InputError(f"{where}{error}") from None
            yield rows, analysis
            bar.advance(1)


def _ask(agent: Agent, game: Game, states: Array, rng: Rng, history: History) -> Analysis:
    try:
        return agent.analyze(game, states, rng, history)
    finally:
        agent.close()


COMMAND = Command("analyze", USAGE, AnalyzeConfig, analyze, ("game", "search"))
