"""The page's routes. They keep no game: each request brings its moves, so tabs never mix."""

import mimetypes
import secrets
from collections.abc import Sequence

from flask import Flask, Response, abort, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import HTTPException

from azero.base.errors import AzeroError, InputError
from azero.frontends import views
from azero.frontends.guard import guard
from azero.frontends.lineup import Lineup, Seats
from azero.frontends.saved_games import SavedMatch
from azero.frontends.session import Session
from azero.frontends.table import Table
from azero.frontends.views import Json
from azero.games.notation import START


class _Question(BaseModel):
    """The body of every POST. `game` and `player` are looked up, and never read as specs."""

    model_config = ConfigDict(strict=True, extra="forbid")

    game: str = Field(max_length=500)
    board: str = Field(max_length=100)
    position: str = START
    player: str = Field(default="", max_length=100)


def make_app(lineup: Lineup, seats: Seats, matches: Sequence[SavedMatch] = ()) -> Flask:
    """Return the application. The page opens with `seats` at the lineup's first table."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app = Flask(__name__)
    guard(app)
    first = lineup.first
    offer = {
        "launch": secrets.token_hex(8),  # a reloaded tab resumes only a game of this launch
        "games": views.games_view(lineup),
        "matches": views.matches_view(matches),
        "start": {"game": first.label, "board": str(first.game.board), "seats": seats},
    }

    def asked() -> tuple[Table, str, Session]:
        try:
            question = _Question.model_validate_json(request.get_data())
        except ValidationError:
            raise InputError("the request cannot be read. Reload the page.") from None
        table = lineup.table(question.game, question.board)
        return table, question.player, Session(table.notation, question.position)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/offer")
    def offered() -> Json:
        return offer

    @app.get("/api/saved/<int:match>")
    def saved(match: int) -> list[Json]:
        if match >= len(matches):
            abort(404)
        return [game.model_dump() for game in matches[match].games]

    @app.post("/api/table")
    def table() -> Json:
        return views.table_view(asked()[0])

    @app.post("/api/position")
    def position() -> Json:
        return views.position_view(asked()[2])

    @app.post("/api/move")
    def move() -> Json:
        table, player, session = asked()
        return {"move": table.notation.names[lineup.move(table, player, session)]}

    @app.post("/api/analysis")
    def analysis() -> Json:
        return views.analysis_view(lineup, *asked())

    @app.errorhandler(AzeroError)
    def explain(error: AzeroError) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    return app
