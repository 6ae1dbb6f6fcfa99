"""The page's routes. They keep no game: each request brings its moves, so tabs are independent."""

import hashlib
import json
import mimetypes
import re
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import accumulate, pairwise
from os.path import commonprefix

from flask import Flask, Response, abort, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import HTTPException, InternalServerError

from azero.base.cancel import Cancelled
from azero.base.errors import OUT_OF_MEMORY, AzeroError, InputError, is_out_of_memory
from azero.base.plugins import blame, naming_own_code
from azero.frontends.common.history import History
from azero.frontends.common.players import Setup
from azero.frontends.common.session import Seats, Session
from azero.frontends.web import views
from azero.frontends.web.review import Place, Review, games_view, match_view, with_saved_game
from azero.frontends.web.server import cancel_on_disconnect, guard
from azero.frontends.web.views import Json
from azero.games.notation import START, Notation


class _Question(BaseModel):
    """The body of every POST. `game` and `player` are looked up, and never read as specs."""

    model_config = ConfigDict(strict=True, extra="forbid")

    game: str = Field(max_length=500)
    board: str = Field(max_length=100)
    position: str = START
    player: str = Field(default="", max_length=100)
    saved: Place | None = None
    """A saved game whose players are wanted too."""
    start: Place | None = None
    """The saved game whose set-up board and komi `position` starts from."""
    deal: int = Field(default=0, ge=0, le=2**53)
    """Without one, this number decides a random start."""
    marks: list[int] = Field(default=[], max_length=1000)
    """See `History.marks`."""
    names: tuple[str, str] = ("", "")
    """The two players, for a record of the game."""


def make_app(session: Session, seats: Seats, review: Review) -> Flask:
    """Return the application. The page opens with `seats` in the session's first setup."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain
    app = Flask(__name__)
    guard(app)
    _word_errors(app)
    first = session.first
    labels = short_labels([*(player.name for player in first.named.values()), *review.ids])
    offer: Json = {
        "games": views.games_view(session),
        "matches": [match_view(match) for match in review.matches],
        "labels": [pair for pair in labels.items() if pair[0] != pair[1]],
        "start": {"game": first.label, "board": str(first.game.board), "seats": seats},
    }
    # A reloaded tab goes on with its game if the server was started with the same command.
    launch = offer, [player.name for player in first.named.values()], first.game.rule_settings()
    offer["launch"] = hashlib.sha256(json.dumps(launch, default=str).encode()).hexdigest()[:16]

    def answer(route: Callable[[_Question, Setup], Json]) -> Callable[[], Json]:
        """Read the question for a route, and drop its work if the asker goes away."""

        @wraps(route)
        @naming_own_code()
        def view() -> Json:
            question = _read_question()
            try:
                with cancel_on_disconnect(request.environ.get("werkzeug.socket")):
                    return route(question, session.setup(question.game, question.board))
            except Cancelled:
                raise InputError("the question was withdrawn.") from None

        return view

    def history_of(question: _Question, setup: Setup) -> History:
        notation = setup.notation
        set_up = session.deal(setup.game, question.deal)
        if question.start:
            record = review.start(setup, question.start)
            notation = Notation(record.game)
            set_up = record.set_up
        history = History(notation, question.position, set_up)
        history.marks = question.marks
        return history

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/offer")
    def offered() -> Json:
        return offer

    @app.get("/api/delay")
    def delay() -> Json:
        return {"delay": session.delay()}

    @app.get("/api/saved/<int:match>")
    @naming_own_code()
    def saved(match: int) -> list[Json]:
        if match >= len(review.matches):
            abort(404)
        return games_view(review.matches[match])

    @app.post("/api/table")
    @answer
    def table(question: _Question, setup: Setup) -> Json:
        view = views.setup_view(setup, labels)
        if question.saved is None:
            return view
        return with_saved_game(view, setup, review, question.saved, labels)

    @app.post("/api/position")
    @answer
    def position(question: _Question, setup: Setup) -> Json:
        return views.position_view(history_of(question, setup))

    @app.post("/api/record")
    @answer
    def record(question: _Question, setup: Setup) -> Json:
        history = history_of(question, setup)
        told = None
        if question.start:
            record = review.start(setup, question.start)
            unchanged = tuple(history.actions) == record.played and not history.resigned
            told = record.told if unchanged and not history.marks else None
        return {"record": history.record(question.names, told)}

    @app.post("/api/move")
    @answer
    def move(question: _Question, setup: Setup) -> Json:
        history = history_of(question, setup)
        if history.by_chance:
            return {"move": history.name(session.roll(history))}
        return {"move": history.name(session.move(review.find(setup, question.player), history))}

    @app.post("/api/analysis")
    @answer
    def analysis(question: _Question, setup: Setup) -> Json:
        player, history = review.find(setup, question.player), history_of(question, setup)
        if history.by_chance:
            return {"prior": None, "visits": None, "line": []}
        return views.analysis_view(session, player, history)

    return app


def _read_question() -> _Question:
    try:
        return _Question.model_validate_json(request.get_data())
    except ValidationError:
        raise InputError("the request cannot be read. Reload the page.") from None


def _word_errors(app: Flask) -> None:
    """Answer every failure with a sentence that the page can show."""

    @app.errorhandler(AzeroError)
    def explain(error: AzeroError) -> tuple[Json, int]:
        return {"error": str(error)}, 400

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(InternalServerError)
    def admit(error: InternalServerError) -> tuple[Json, int]:
        cause = error.original_exception or error
        if is_out_of_memory(cause):
            return {"error": OUT_OF_MEMORY}, 500
        return {"error": f"{blame(cause)}. The terminal has the traceback."}, 500


MAX_LENGTH = 24
_BEFORE, _AFTER = 12, 8
"""The characters kept around a difference, unless its part ends sooner."""
_PART = re.compile(r"[/\\, ]*([^/\\, ]*)")
"""A folder's name or one setting, after what separates it from the one before."""
_WORD_GAP = re.compile(r"[_-]|\.(?!\d)")


def short_labels(names: Iterable[str]) -> dict[str, str]:
    """Return a label for each name. A long one keeps the parts in which it differs from others."""
    labels = {name: name for name in names}
    long = sorted(name for name in labels if len(name) > MAX_LENGTH)
    shared = [len(commonprefix(pair)) for pair in pairwise(long)]  # noqa: RUF071
    for index, name in enumerate(long):
        # In a sorted list, two names share as much as the least of the neighbours between them.
        forks = {*accumulate(reversed(shared[:index]), min), *accumulate(shared[index:], min)}
        labels[name] = _excerpt(name, forks) if forks else f"…{name[1 - MAX_LENGTH :]}"
    return labels


def _excerpt(name: str, forks: set[int]) -> str:
    kept: set[int] = set()
    for fork in forks:
        first, end = next(part.span(1) for part in _PART.finditer(name) if part.end() >= fork)
        start = max(first, fork - _BEFORE)
        if start > first and (gap := _WORD_GAP.search(name, start - 1, fork)):
            start = gap.end()
        kept.update(range(start, min(end, fork + _AFTER)))
    marked = "".join(char if index in kept else "…" for index, char in enumerate(name))
    return re.sub("…+", "…", marked)
