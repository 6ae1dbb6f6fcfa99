"""Keep other web sites away from the local page."""

import re

from flask import Flask, Response, abort, request

MAX_REQUEST_BYTES = 2**17
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.I)
"""Any port passes, so that an SSH tunnel works. A name that was rebound to loopback does not."""
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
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
