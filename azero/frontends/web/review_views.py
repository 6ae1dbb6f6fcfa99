"""What the page is told about saved games, as JSON."""

from azero.agents.counting import agreed_result
from azero.base.errors import InputError
from azero.frontends.common.player import Player
from azero.frontends.common.setup import Setup
from azero.frontends.web.review import Place, Review
from azero.frontends.web.saved_games import SavedMatch
from azero.frontends.web.views import Json, player_view
from azero.games.formats import Transcript
from azero.games.notation import Notation
from azero.games.records.record import Record


def match_view(match: SavedMatch) -> Json:
    """Describe a match, without its games."""
    return {
        "game": match.game,
        "board": match.board,
        "players": [match.games[0].first, match.games[0].second],
        "source": match.source,
        "played": match.played,
    }


def games_view(match: SavedMatch) -> list[Json]:
    """List the games of a match."""
    notation = match.setup.notation
    return [
        {
            "match": told.match,
            "game": match.game,
            "board": match.board,
            "first": told.first,
            "second": told.second,
            **_course(told, record, notation),
        }
        for told, record in zip(match.games, match.records, strict=True)
    ]


def with_saved_game(
    view: Json, setup: Setup, review: Review, place: Place, labels: dict[str, str]
) -> Json:
    """Add a saved game's players to the `view` of its setup."""
    record = review.record(place)
    seats, found = [], {}
    for name in (record.told.first, record.told.second):
        seat = {"name": name, "label": labels.get(name or "")}
        try:
            if name:
                player = found[review.ids[name]] = review.player(setup, name)
                seat |= {"id": review.ids[name], "search": player.search}
        except InputError as error:
            if review.from_arena:
                seat["absent"] = str(error)
        seats.append(seat)
    in_match_order = dict(sorted(found.items(), key=lambda pair: int(pair[0].partition(":")[2])))
    players = [player_view(key, player, labels) for key, player in in_match_order.items()]
    saved = {
        "players": seats,
        "result": record.told.result,
        "margin": record.told.margin,
        "adviser": _adviser(setup, in_match_order),
    }
    return view | {"players": [*players, *view["players"]], "saved": saved}


def _course(told: Transcript, record: Record | InputError, notation: Notation) -> Json:
    if isinstance(record, InputError):
        return {"result": told.result, "moves": told.moves, "fault": str(record)}
    course = {
        "result": agreed_result(record),
        "moves": notation.write(record.played, record.set_up),
    }
    optional = {"opening_plies": told.opening_plies, "set_up": record.set_up is not None}
    return course | {key: value for key, value in optional.items() if value}


def _adviser(setup: Setup, reviewed: dict[str, Player]) -> str:
    """Choose whose view opens: the user's `player`, else a trained one that played, else any."""
    able = [key for key, player in reviewed.items() if player.advises]
    if setup.adviser in setup.own or not able:
        return setup.adviser
    return next((key for key in able if reviewed[key].spec.checkpoint), able[0])
