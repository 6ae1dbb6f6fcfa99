"""What the page is told, as JSON: the offer, a board, a position, and a player's view of it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from azero.agents.agent import Analysis
from azero.agents.spec import Spec
from azero.frontends.common.history import History
from azero.frontends.common.players import Player, Setup
from azero.frontends.common.session import Session
from azero.games.abilities import TerritoryGame
from azero.games.catalog import BUILT_IN
from azero.games.notation import MARKS, moves_pieces
from azero.games.records.sgf import record_suffix

Json = dict[str, Any]

_LINE_PLIES = 12


def games_view(session: Session) -> list[Json]:
    """List the games, each with the boards that the menu suggests."""
    games = []
    for key in session.games:
        kind = BUILT_IN.get(key, type(session.first.game))
        title = kind.title or session.first.game.name
        usual = list(kind.usual_boards)
        named = [board for board in session.boards if board not in usual]
        boards = named + usual if key == session.first.label else usual
        games.append({"id": key, "title": title, "boards": boards})
    return games


def setup_view(setup: Setup, labels: Mapping[str, str]) -> Json:
    """Describe a board, and the players on offer there."""
    columns, rows = setup.game.labels()
    text = setup.game.as_text(setup.game.start())
    return {
        "board": str(setup.game.board),
        "look": setup.game.look if text is None else "text",
        "text_lines": len((text or "").splitlines()),
        "has_buttons": setup.game.extra_actions > 0 or setup.game.action_planes != 1,
        "counted": setup.game.has_final_count,
        "record_suffix": record_suffix(setup.game),
        "names_vary": not setup.notation.fixed,
        "from_to": moves_pieces(setup.game),
        "sides": list(setup.game.side_names),
        "stars": setup.game.star_points() if isinstance(setup.game, TerritoryGame) else [],
        "seats": setup.game.seats,
        "random_start": setup.game.has_random_start,
        "discounted": setup.game.discount_factor < 1,
        "scale": setup.game.return_scale if setup.game.has_returns else None,
        "columns": columns,
        "rows": rows,
        "players": [player_view(key, player, labels) for key, player in setup.players.items()],
        "favourite": setup.adviser,
    }


def player_view(key: str, player: Player, labels: Mapping[str, str]) -> Json:
    """Describe a player. `labels` has short forms of long names."""
    return {
        "id": key,
        "name": player.name,
        "label": labels.get(player.name, player.name),
        "group": player.group,
        "about": _about(player.spec),
        "search": player.search,
        "advises": player.advises,
    }


def position_view(history: History) -> Json:
    """Describe the present position, and the moves on offer."""
    plies = len(history.actions)
    return {
        "stones": [f".{MARKS}".index(mark) for mark in history.notation.marks(history.state)],
        "mover": history.mover,
        "movers": [*history.movers, history.mover] if history.resigned else history.movers,
        "result": history.result,
        "legal": _legal_moves(history),
        "last": _move(history, plies - 1, history.actions[-1]) if plies else None,
        "winning": history.game.winning_cells(history.state) if history.result else [],
        "checked": history.game.checked_cells(history.state),
        "ending": history.ending,
        "resigned": history.resigned,
        "objections": _objections(history),
    } | _special_view(history)


def _legal_moves(history: History) -> list[Json]:
    """Where several moves join the same cells, also say what the piece `becomes` in each."""
    game = history.game
    moves = [_move(history, -1, action) for action in history.legal]
    counts = Counter((move["from"], move["to"]) for move in moves)
    for action, move in zip(history.legal, moves, strict=True):
        if move["from"] != move["to"] and counts[move["from"], move["to"]] > 1:
            symbols = game.piece_symbols(game.step(history.state, action))
            move["becomes"] = "" if symbols is None else str(symbols.ravel()[move["to"]])
    return moves


def _objections(history: History) -> dict[int, str]:
    """Say by cell why a stone may not go there."""
    game = history.game
    legal = set(history.legal)
    if not legal or game.action_planes != 1 or game.look == "falling":
        return {}
    cells = [cell for cell in range(game.board.cells) if cell not in legal]
    reasons = {cell: game.why_illegal(history.state, cell) for cell in cells}
    return {cell: reason for cell, reason in reasons.items() if reason}


def _special_view(history: History) -> Json:
    """Describe what only some games have."""
    game = history.game
    view = Json()
    if game.has_final_count:
        view |= _count_view(history)
    if game.has_returns:
        view["returns"] = history.returns
        view["returns_by_ply"] = game.returns_batch(np.stack(history.states)).tolist()
    if game.has_chance:
        view |= {"by_chance": history.by_chance, "rolls": history.rolls}
    if (symbols := game.piece_symbols(history.state)) is not None:
        view["symbols"] = [str(symbol) for symbol in symbols.ravel()]
    if (text := game.as_text(history.state)) is not None:
        view["text"] = text
    if svg := game.as_svg(history.state):
        view["svg"] = svg
    return view


def _count_view(history: History) -> Json:
    """Describe the captures, and the count of a game that was played to its end."""
    view: Json = {"captures": history.captures(), "rules": history.game.rule_settings()}
    if count := history.count:
        view["markable"] = isinstance(history.game, TerritoryGame)
        view["count"] = count._asdict() | {"owners": count.owners.tolist()}
    return view


def analysis_view(session: Session, player: Player, history: History) -> Json:
    """Ask a player. Its best line is played out on `history`.

    Values are for the first player, but in a game for points they are the mover's.
    """
    analysis = session.analyze(player, history)
    spec, legal = player.spec, history.legal
    sign = 1 if history.game.has_returns else 1 - 2 * history.mover
    searches = spec.number > 0 and (spec.uses_network or not spec.checkpoint)
    raw = None if searches else analysis
    if searches and spec.uses_network:
        raw = session.analyze(player.without_search, history)

    def opinion(source: Analysis | None) -> Json | None:
        if source is None:
            return None
        return {
            "policy": source.policy[0, legal].astype(float).round(5).tolist(),
            "value": None if source.values is None else sign * float(source.values[0]),
        }

    line = []
    for action in (analysis.line or [int(analysis.actions[0])])[:_LINE_PLIES]:
        line.append(_move(history, -1, action) | {"side": history.mover})
        history.play(action)
    view = {"prior": opinion(raw), "visits": opinion(analysis if searches else None), "line": line}
    if count := analysis.count:
        owners = count.ownership[0].ravel().astype(float).round(2).tolist()
        return view | {"owners": owners, "score": float(count.score[0])}
    return view


def _move(history: History, ply: int, action: int) -> Json:
    """Name and place the move made from `states[ply]`."""
    state = history.states[ply]
    source, target = history.game.move_cells(state, action) or (None, None)
    return {"name": history.notation.name(state, action), "from": source, "to": target}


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
        "own": "your own agent",
    }[spec.kind]
