from contextlib import ExitStack, closing

import pytest

from azero.cli.play import PlayConfig, open_session
from azero.frontends.web.app import make_app
from azero.frontends.web.review import open_review


@pytest.fixture
def app_for():
    """Build the web application as `azero play ui=web` would."""
    with ExitStack() as stack:

        def build(player="rules:ordered", review=None, **settings):
            given = {"player": player, "review": review and str(review), **settings}
            config = PlayConfig.parse({"device": "cpu", "seed": 0, **given})
            session = stack.enter_context(closing(open_session(config)))
            return make_app(session, session.seats(0), open_review(review, session))

        yield build
