"""Serve the page on loopback."""

import errno
import socket

from flask import Flask
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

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
    """Serve until Ctrl-C."""
    with listen(app, port) as server:
        console.say(f"Open http://{HOST}:{server.port}/ in your browser. Ctrl-C stops the page.")
        server.timeout = 0.5  # Windows delivers Ctrl-C only between waits
        while True:  # `serve_forever` would swallow the interrupt, and with it the exit status
            server.handle_request()
