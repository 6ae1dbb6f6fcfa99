"""Serve the page on loopback, keep other sites out, and abandon requests that nobody awaits."""

import errno
import re
import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from azero.base import cancel
from azero.base.errors import InputError
from azero.run.tracking import console

HOST = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    """Logs no requests, and drops a connection that stays silent."""

    timeout = 60

    def log(self, type: str, message: str, *args: object) -> None:
        pass


def listen(app: Flask, port: int) -> BaseWSGIServer:
    """Return a server that has its port. Werkzeug's own binding would exit on a busy one."""
    try:
        bound = socket.create_server((HOST, port))
    except OSError as error:
        reason = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(f"port {port} {reason}. Give another, or port=0 for a free one.") from None
    with bound:
        return make_server(
            HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=bound.fileno()
        )


def serve(app: Flask, port: int) -> None:
    with listen(app, port) as server:
        console.say(f"Open http://{HOST}:{server.port}/ in your browser. Ctrl-C stops the page.")
        server.timeout = 0.5  # Windows delivers Ctrl-C only between waits
        while True:  # `serve_forever` would swallow the interrupt, and with it the exit status
            server.handle_request()


MAX_REQUEST_BYTES = 2**17
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.I)
"""Any port passes, so that an SSH tunnel works. A name that was rebound to loopback does not."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask) -> None:
    """Check each request's sender and size, and confine what each response may load."""
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.before_request(_check)
    app.after_request(_confine)


def _check() -> None:
    host = request.headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):
        abort(403, "Open this page as 127.0.0.1 or localhost.")
    if request.headers.get("Origin") not in (None, f"http://{host}"):
        abort(403, "Requests from other sites are refused.")
    # A form on another site cannot send this type, even where it sends no Origin.
    if request.method == "POST" and request.mimetype != "application/json":
        abort(415, "Send application/json.")


def _confine(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


_POLL_SECONDS = 0.05


@contextmanager
def cancel_on_disconnect(connection: socket.socket | None) -> Iterator[None]:
    """Raise `Cancelled` in the block's search once the browser has closed `connection`.

    It does so when the page drops a question, and when its tab is closed or reloaded.
    """
    stop = threading.Event()
    if connection is not None:
        threading.Thread(target=_watch, args=(connection, stop), daemon=True).start()
    try:
        with cancel.when(stop):
            yield
    finally:
        stop.set()  # ends the watch


def _watch(connection: socket.socket, stop: threading.Event) -> None:
    while not stop.wait(_POLL_SECONDS):
        if _is_closed(connection):
            stop.set()


def _is_closed(connection: socket.socket) -> bool:
    try:
        readable, _, _ = select.select([connection], [], [], 0)
        return bool(readable) and not connection.recv(1, socket.MSG_PEEK)
    except (OSError, ValueError):
        return True
