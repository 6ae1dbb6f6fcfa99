from contextlib import ExitStack, closing

import pytest

from azero.cli.play import PlayConfig
from azero.frontends.lineup import Lineup
from azero.frontends.saved_games import read_matches
from azero.frontends.web import make_app


@pytest.fixture
def app_for():
    """Build the web application as `azero play ui=web` would."""
    with ExitStack() as stack:

        def build(player="rules:ordered", against=None, board=None, review=None, **settings):
            config = PlayConfig.parse({"device": "cpu", "seed": 0, **settings})
            lineup = stack.enter_context(closing(Lineup(config, player, against, board)))
            matches = read_matches(review, lineup) if review else []
            return make_app(lineup, lineup.seats(you_first=True), matches)

        yield build
