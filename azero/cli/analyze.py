"""`azero analyze`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from azero.agents.agent import Agent, Analysis
from azero.agents.specs import PlayerSettings, Roster, read_spec
from azero.arena.position_file import Entry, read_open_position, read_positions
from azero.base.errors import InputError, clip
from azero.base.files import out_file, user_path, write_atomically
from azero.base.seeds import Rng, stream
from azero.cli.command import Command
from azero.games.game import Game
from azero.games.notation import START, Notation
from azero.games.positions import Positions
from azero.games.solver import OutOfReachError
from azero.tracking import console
from azero.workers.cluster import ClusterSettings
from azero.workers.workers import InProcess

USAGE = """
    usage: azero analyze player=SPEC [position=MOVES | positions=FILE] [key=value ...]

    Ask a player for its move, policy and value. `azero arena --help` lists the players.

      azero analyze player=minimax board=3x3 'position=b2 a2'
      azero analyze player=runs/sizes:0 board=3x3 positions=mine.txt out=answers.jsonl
"""
_PER_JOB = 250


class AnalyzeConfig(ClusterSettings, PlayerSettings):
    """A player, and the positions to ask it about."""

    player: str | None = None
    """A player spec."""
    board: str | None = None
    """The board, such as 8x8k5. By default the checkpoint's first."""
    position: str | None = None
    """The moves from the start, such as 'b2 a1'. By default the start, which is written -."""
    positions: str | None = Field(default=None, min_length=1)
    """A file with one position a line, or a CSV with position, best_moves and set columns."""
    out: str | None = Field(default=None, min_length=1)
    """A file for the answers, one JSON line each. By default a file's answers go to stdout."""


def analyze(config: AnalyzeConfig) -> None:
    """Analyze one position or a file of them."""
    if not config.player:
        raise InputError("name the player, as in player=minimax or player=runs/NAME")
    if config.position is not None and config.positions:
        raise InputError("give position or positions, not both.")
    spec = read_spec(config.player)
    roster = Roster([spec], config, [config.board] if config.board else [])
    game, notation = roster.games[0], Notation(roster.games[0])
    entries = _entries(config, notation)
    out = out_file(config.out, config.positions, spec.path) if config.out else None
    positions, agent = (
        Positions.join([entry.position for entry in entries]),
        roster.agent(spec, game),
    )
    jobs = [
        partial(_ask, agent, game, positions[start : start + _PER_JOB], stream(config.seed, start))
        for start in range(0, len(positions), _PER_JOB)
    ]
    device = roster.device if spec.uses_network else "cpu"
    workers = config.start_workers(device) if len(jobs) > 1 else InProcess()
    with workers, console.Bar("analyzing", len(jobs)) as bar:
        analyses: list[Analysis] = []
        try:
            for analysis in workers.map(jobs):
                analyses.append(analysis)
                bar.advance(1)
        except OutOfReachError as error:
            line = entries[len(analyses) * _PER_JOB + error.row].line
            raise InputError(
                f"{config.positions}, line {line}: {error}" if line else error
            ) from None
    lines = "\n".join(map(json.dumps, _answers(notation, positions, analyses)))
    if out:
        write_atomically(out, lines + "\n")
    if not config.positions:
        console.say(_picture(notation, positions, analyses[0]))
    else:
        console.say(f"Wrote {len(entries):,} answers to {out}" if out else lines)
    moves = np.concatenate([analysis.actions for analysis in analyses]).tolist()
    if any(entry.best_moves for entry in entries):
        # Without `out`, stdout holds JSON lines and nothing else.
        (console.say if out else console.remark)(_mistakes(entries, moves))


def _entries(config: AnalyzeConfig, notation: Notation) -> list[Entry]:
    if config.positions:
        return read_positions(user_path(config.positions), notation)
    try:
        return [Entry(read_open_position(notation, config.position or START))]
    except InputError as error:
        raise InputError(f"position: {error}") from None


def _ask(agent: Agent, game: Game, positions: Positions, rng: Rng) -> Analysis:
    try:
        return agent.analyze(game, positions.states, rng, positions.history)
    finally:
        agent.close()


def _answers(
    notation: Notation, positions: Positions, analyses: Sequence[Analysis]
) -> Iterator[dict[str, Any]]:
    legal, names = notation.game.survey(positions.states).moves, notation.names
    rows = ((analysis, row) for analysis in analyses for row in range(len(analysis.actions)))
    for index, (analysis, row) in enumerate(rows):
        policy, values = analysis.policy[row].tolist(), analysis.values
        yield {
            "position": notation.write(positions.moves(index)),
            "move": names[analysis.actions[row]],
            "policy": {names[a]: round(policy[a], 8) for a in np.flatnonzero(legal[index])},
            "value": None if values is None else round(float(values[row]), 6) + 0.0,
        }


def _picture(notation: Notation, position: Positions, analysis: Analysis) -> str:
    game, state, policy = notation.game, position.states[0], analysis.policy[0]
    likely = [int(a) for a in np.argsort(-policy, kind="stable") if policy[a] >= 0.005]
    notes = {a: f"{policy[a]:.0%}" for a in likely} if game.action_planes == 1 else {}
    value = "none" if analysis.values is None else f"{float(analysis.values[0]) + 0.0:+.2f}"
    mover = "XO"[game.to_move(state)]
    return "\n".join(
        [
            f"{game.name} {game.board}, {mover} to move\n",
            notation.draw(state, notes) + "\n",
            f"move       {notation.names[analysis.actions[0]]}",
            f"value      {value}" + f" for {mover}" * (analysis.values is not None),
            "policy     " + ", ".join(f"{notation.names[a]} {policy[a]:.0%}" for a in likely[:9]),
            f"best line  {notation.write(analysis.line or analysis.actions[:1])}",
        ]
    )


def _mistakes(entries: Sequence[Entry], moves: Sequence[int]) -> str:
    sets, everything = defaultdict(list), []
    for entry, move in zip(entries, moves, strict=True):
        if entry.best_moves:
            everything.append(move not in entry.best_moves)
            if entry.group is not None:
                sets[clip(entry.group) or "(none)"].append(everything[-1])
    rows = [
        (name, len(wrong), sum(wrong), f"{np.mean(wrong):.2%}")
        for name, wrong in [*sets.items(), ("all", everything)]
    ]
    return console.table(["set", "positions", "mistakes", "mistake rate"], rows)


COMMAND = Command("analyze", USAGE, AnalyzeConfig, analyze, ("game", "search"))
