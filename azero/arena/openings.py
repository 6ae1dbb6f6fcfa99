"""Where the games of a match start: after random moves, in level positions, or as a file says."""

import math
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from azero.agents.factory import AgentFactory
from azero.agents.settings import PlayerSettings
from azero.agents.spec import DEFAULT_SIMULATIONS, Spec, read_spec
from azero.arena.settings import TournamentConfig
from azero.base.arrays import Array, Rng, stream
from azero.base.errors import InputError, clip, suggest
from azero.base.files import user_path
from azero.base.settings import spelled
from azero.games.board import Board
from azero.games.catalog import make_solver, named_by
from azero.games.game import Game
from azero.games.positions import Positions, random_positions
from azero.games.records.reader import MAX_GAMES, left_out, read_games
from azero.games.records.record import Record, positions_of
from azero.games.rules import require_duel
from azero.net.checkpoint import Description, shipped
from azero.search.settings import PlayRules

_BATCH = 4096
_MAX_EXTRA_PLIES = 6


@dataclass(frozen=True)
class Openings:
    """Different unfinished positions, and how they were chosen."""

    positions: Positions
    description: str
    """As results record it. It starts with "random", "balanced" or "file"."""
    optima: Array | None = None
    """In a game for one: the highest return from each, or NaN where its file does not say."""


def random_openings(game: Game, plies: int, count: int, rng: Rng) -> Openings:
    """Return `count` openings of `plies` random moves, or all that were found.

    A game that is no duel may be as short as one bet, so there the openings shrink to fit.
    """
    if game.has_random_start:
        return Openings(random_positions(game, np.zeros(count, int), rng), "random starts")
    positions = random_distinct(game, plies, count, rng)
    while not (len(positions) or game.is_duel):
        plies -= 1
        positions = random_distinct(game, plies, count, rng)
    if not len(positions):
        raise InputError(
            f"random games on {game.board} end within {plies} moves. Lower opening_plies."
        )
    return Openings(positions, f"random, {length_of(positions)}")


def varied_openings(game: Game, plies: int, count: int, rng: Rng) -> Openings:
    """Like `random_openings`, but a few moves longer where there would be fewer than `count`."""
    openings = random_openings(game, plies, count, rng)
    if game.has_random_start:
        return openings
    positions = openings.positions
    for longer in range(plies + 1, plies + _MAX_EXTRA_PLIES + 1):
        if len(positions) >= count:
            break
        positions = max(positions, random_distinct(game, longer, count, rng), key=len)
    return Openings(positions, f"random, {length_of(positions)}")


def random_distinct(game: Game, plies: int, count: int, rng: Rng) -> Positions:
    """Return up to `count` different unfinished positions after `plies` random moves.

    In a game of chance they may repeat, as the dice will make their games differ.
    """
    parts = []
    seen = set[bytes]()
    size = min(max(512, 2 * count), _BATCH)
    for _ in range(8 * math.ceil(2 * count / size)):
        drawn = random_positions(game, np.full(size, plies), rng)
        drawn = drawn[drawn.plies == plies]
        parts.append(drawn if game.has_chance else drawn.unseen(seen))
        if sum(map(len, parts)) >= count or (seen and not len(parts[-1])):
            break
    return Positions.join(parts)[:count]


def length_of(positions: Positions) -> str:
    plies = int(positions.plies[0])
    return "1 move" if plies == 1 else f"{plies} moves"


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
        reason = "as no opening is a draw under perfect play"
        return replace(level, description=f"{level.description}, {reason}")
    return level


def level_openings(
    game: Game, plies: int, count: int, rng: Rng, settings: PlayerSettings, judge: Spec
) -> Openings:
    """Return the openings that `judge` finds most level. `settings` name the game, and any code."""
    # The judge searches alike in every command, so that their openings are the same.
    usual = settings.model_copy(update={"search": PlayRules(), "device": "cpu"})
    factory = AgentFactory([judge], usual, [game])
    wanted = _CANDIDATES * min(count, MAX_OPENINGS)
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
    solver = make_solver(game)
    count = min(count, MAX_OPENINGS)
    for length in range(plies, plies + 3):
        candidates = random_distinct(game, length, _CANDIDATES * count, rng)
        parts = []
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
    agent = factory.agent(judge, game)
    leads = []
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


def file_openings(
    path: Path, records: Sequence[Record], game: Game, plies: int, count: int, rng: Rng
) -> Openings:
    """Return the file's different positions on this board, or a sample if there are over `count`.

    A game that has ended gives its first `plies` moves.
    """
    on_board = [record for record in records if record.game.board == game.board]
    if not on_board:
        raise InputError(f"{path} has no opening for {game.board}. Leave that board out.")
    ended = sum(map(_has_ended, on_board))
    plies = 0 if game.has_random_start else plies
    starts = [_first_moves(path, one, plies) if _has_ended(one) else one for one in on_board]
    by_state: dict[bytes, Record] = {}
    for start in starts:
        if game.has_random_start and start.played:
            raise InputError(
                f"{path}, {start.told.place}: a match begins at an instance's start. "
                "Leave the moves after it out."
            )
        by_state.setdefault(start.state.tobytes(), start)
    distinct = list(by_state.values())
    used = [distinct[row] for row in np.sort(rng.permutation(len(distinct))[:count])]
    words = f"file {path}, {len(used):,} of its {len(distinct):,} different positions"
    if ended:
        words += f", with finished games cut to {plies} moves"
    if "komi" in game.rule_settings():
        komis = sorted({record.game.rule_settings()["komi"] for record in starts})
        words += f", with a komi of {clip(' or '.join(map(spelled, komis)))}"
    optima = np.array([record.told.optimum for record in used], float)  # None is NaN
    return Openings(positions_of(used), words, optima if game.seats == 1 else None)


def _has_ended(record: Record) -> bool:
    """By the rules, or as its file says, by resigning or on time."""
    return record.over or record.result is not None


def _first_moves(path: Path, record: Record, plies: int) -> Record:
    if len(record.played) <= plies and record.over:
        raise InputError(
            f"{path}, {record.told.place}: that game is over within {plies} moves, so it is no "
            "opening. Leave it out, or lower opening_plies."
        )
    cut = replace(record, played=record.played[:plies])
    if len(cut.played) != record.told.opening_plies:  # its optimum belongs to another position
        cut = replace(cut, told=replace(record.told, optimum=None))
    return replace(cut, state=cut.states()[-1])


_KINDS = ("random", "balanced")


def with_board_of_openings(config: TournamentConfig, players: Sequence[Spec]) -> TournamentConfig:
    """Take the game and the boards from a file of openings, if nothing else names a board."""
    path = _file_of(config)
    if path is None or config.boards or any(spec.checkpoint for spec in players):
        return config
    game, boards = named_by(path, config.game)
    return config.model_copy(update={"game": game, "boards": boards})


def choose_openings(
    config: TournamentConfig, factory: AgentFactory, players: Sequence[Spec]
) -> tuple[dict[Game, Openings], list[str]]:
    """Return the openings that all matches of each board play, and any warnings."""
    plies = config.opening_plies
    count = MAX_GAMES if config.plays_all_instances else (config.games + 1) // 2
    judge = config.openings_judge
    rngs = {game: stream(config.seed, "openings", str(game.board)) for game in factory.games}
    if judge and config.openings != "balanced":
        raise InputError("openings_judge picks balanced openings. Add openings=balanced.")
    if path := _file_of(config):
        records = _read(path, factory.games, players, config.game.arguments)
        chosen = {g: file_openings(path, records, g, plies, count, rngs[g]) for g in rngs}
        return chosen, list(left_out(path, records))
    if config.openings == "balanced":
        require_duel(factory.games[0], "openings=balanced", "Use openings=random.")
    settings = config.model_copy(update={"game": factory.game})
    if judge:
        spec = read_spec(judge)
        return {g: level_openings(g, plies, count, rngs[g], settings, spec) for g in rngs}, []
    if config.openings == "balanced":
        return {g: balanced_openings(g, plies, count, rngs[g], settings, players) for g in rngs}, []
    chosen = {game: random_openings(game, plies, count, rng) for game, rng in rngs.items()}
    if factory.games[0].has_random_start and plies not in (0, TournamentConfig().opening_plies):
        return chosen, ["opening_plies has no effect after a random start."]
    return chosen, []


def _file_of(config: TournamentConfig) -> Path | None:
    if config.instances:
        if config.openings != "random":
            raise InputError("give openings or instances, not both.")
        return user_path(config.instances)
    if config.openings in _KINDS:
        return None
    path = user_path(config.openings)
    if not os.path.exists(path):  # noqa: PTH110  # Path.exists raises on a name that is too long
        raise InputError(
            f"openings={clip(config.openings, 200)}: there is no such file."
            f"{suggest(config.openings, _KINDS)} Give random, balanced, or a file of positions."
        )
    return path


def _read(
    path: Path, games: Sequence[Game], players: Sequence[Spec], fixed: Collection[str]
) -> list[Record]:
    records = read_games(path, *games, fixed=fixed)
    engines = any(spec.needs_moves for spec in players)
    if engines and any(record.actions is None for record in records):
        raise InputError(
            f"{path} sets boards up without their moves, and an engine needs the moves. "
            "Use a file that lists them."
        )
    return records
