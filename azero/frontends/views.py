"""What the page is told, as JSON: the offer, a board, a position, and a player's view of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from azero.agents.agent import Analysis
from azero.agents.specs import Spec
from azero.frontends.lineup import Lineup
from azero.frontends.saved_games import SavedMatch
from azero.frontends.session import Session
from azero.frontends.table import Table
from azero.games.connect4 import Connect4
from azero.games.game import Game
from azero.games.in_a_row import InARow
from azero.games.othello import Othello

Json = dict[str, Any]

_LINE_PLIES = 12
_MENU = {
    "in_a_row": ("In a row", ["3x3k3", "4x4k4", "6x6k4", "8x8k5", "9x9k5", "15x15k5"]),
    "connect4": ("Connect Four", ["7x6k4", "5x4k4", "9x7k4"]),
    "othello": ("Othello", ["6x6", "8x8", "4x4"]),
}


def games_view(lineup: Lineup) -> list[Json]:
    """List the games, each with the boards that the menu suggests."""
    games = []
    for key in lineup.games:
        title, usual = _MENU.get(key, (lineup.first.game.name, []))
        named = [board for board in lineup.boards if board not in usual]
        boards = named + usual if key == lineup.first.label else usual
        games.append({"id": key, "title": title, "boards": boards})
    return games


def matches_view(matches: Sequence[SavedMatch]) -> list[Json]:
    """List the saved matches, without their games."""
    return [
        {
            "game": match.game,
            "board": match.games[0].board,
            "players": [match.games[0].first, match.games[0].second],
            "played": match.played,
        }
        for match in matches
    ]


def table_view(table: Table) -> Json:
    """Describe a board, and the players on offer there."""
    game, advisers = table.game, table.advisers
    columns, rows = game.labels()
    players = [
        {
            "id": key,
            "name": spec.text,
            "group": "own" if key in table.own else "shipped" if spec.checkpoint else "baseline",
            "about": _about(spec),
            "advises": key in advisers,
        }
        for key, spec in table.players.items()
    ]
    return {
        "board": str(game.board),
        "look": _look(game),
        "columns": columns,
        "rows": rows,
        "players": players,
        "favourite": table.favourite,
    }


def position_view(session: Session) -> Json:
    """Describe the present position, and the moves on offer."""
    game, stones = session.game, session.game.stones(session.state).ravel()
    last = (
        _move(session, len(session.actions) - 1, session.actions[-1]) if session.actions else None
    )
    winning: list[int] = []
    if session.result and isinstance(game, InARow):
        full = (stones[game.lines] == (1 if session.result > 0 else 2)).all(axis=1)
        winning = np.unique(game.lines[full]).tolist()
    return {
        "stones": [".XO".index(mark) for mark in session.notation.marks(session.state)],
        "mover": session.mover,
        "movers": session.movers,
        "result": session.result,
        "legal": [_move(session, -1, action) for action in session.legal],
        "last": last,
        "winning": winning,
    }


def analysis_view(lineup: Lineup, table: Table, player: str, session: Session) -> Json:
    """Ask a player. Values are for the first player. Its best line is played out on `session`."""
    analysis = lineup.analyze(table, player, session)
    spec, legal, sign = table.players[player], session.legal, 1 - 2 * session.mover
    searches = spec.number > 0 and (spec.uses_network or not spec.checkpoint)
    raw = None if searches else analysis
    if searches and spec.uses_network:
        raw = lineup.analyze(table, player, session, search=False)

    def opinion(source: Analysis | None) -> Json | None:
        if source is None:
            return None
        return {
            "policy": source.policy[0, legal].astype(float).round(5).tolist(),
            "value": None if source.values is None else sign * float(source.values[0]),
        }

    line = []
    for action in (analysis.line or [int(analysis.actions[0])])[:_LINE_PLIES]:
        line.append(_move(session, -1, action) | {"side": session.mover})
        session.play(action)
    return {"prior": opinion(raw), "visits": opinion(analysis if searches else None), "line": line}


def _move(session: Session, ply: int, action: int) -> Json:
    """Place the move made from `states[ply]`: the cell it is filed under, and the one it fills."""
    game, state = session.game, session.states[ply]
    plane, cell = divmod(action, game.board.cells)
    source = target = cell if plane < game.action_planes else None
    if source is not None and game.action_planes > 1:
        own = 1 + game.to_move(state)
        before, after = game.stones(state), game.stones(game.step(state, action))
        filled = np.flatnonzero((after == own) & (before != own)).tolist()
        target = filled[0] if len(filled) == 1 else cell
    return {"name": session.notation.names[action], "from": source, "to": target}


def _look(game: Game) -> str:
    if isinstance(game, Connect4):
        return "falling"
    if isinstance(game, InARow):
        return "marks" if max(game.board.width, game.board.height) <= 5 else "lines"
    return "discs" if isinstance(game, Othello) else "squares"


def _about(spec: Spec) -> str:
    if spec.uses_network:
        return f"{spec.number:,} simulations" if spec.number else "no search"
    if spec.checkpoint:
        return spec.checkpoint.about.learner
    if spec.kind == "minimax":
        return f"{spec.number} plies deep" if ":" in spec.text else "perfect play"
    return {
        "random": "any legal move",
        "rules": "rules of thumb",
        "mcts": "random rollouts",
        "engine": "outside engine",
    }[spec.kind]
