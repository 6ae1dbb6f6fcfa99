"""Open a run's folder, for a notebook."""

import os
import warnings
from functools import cached_property

import numpy as np

from azero.api.keywords import GameLike, player_settings
from azero.base.arrays import Array
from azero.base.errors import InputError, clip, suggest, untrusted
from azero.base.files import user_path
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.net.checkpoint import BEST, LATEST, Checkpoint
from azero.reports import selfplay_games
from azero.reports.selfplay_games import SelfPlayGame
from azero.run.tracking.metrics import RunData, find_runs


class Run:
    """What a run's folder held when `load_run` opened it."""

    def __init__(self, data: RunData, game: GameLike | None) -> None:
        self._data, self._game = data, game
        self.folder = data.folder
        self.settings = data.settings
        """By dotted key."""
        self.finished = data.finished
        self.summary = data.summary
        """`summary.json`, or None before the run has ended."""
        self.best, self.latest = data.folder / BEST, data.folder / LATEST
        self.checkpoints = selfplay_games.by_iteration(data.folder / "checkpoints", ".safetensors")

    @cached_property
    def metrics(self) -> dict[str, Array]:
        """Columns with a row per iteration. A gap is NaN among numbers, and None among texts."""
        columns = {}
        for key in self._data.keys(""):
            cells = [row.get(key) for row in self._data.rows]
            if all(isinstance(cell, int) for cell in cells):
                columns[key] = np.array(cells)
            else:
                columns[key] = self._data.numbers.get(key, np.fromiter(cells, object))
        return columns

    def curve(self, metric: str, against: str = "iteration") -> tuple[Array, Array]:
        """Return x and y, from the iterations that measured `metric`."""
        for key in (metric, against):
            if key not in self._data.numbers:
                hint = suggest(key, self._data.numbers)
                raise InputError(f"{self.folder} has no numbers called {clip(key)}.{hint}")
        return self._data.series(metric, against)

    @cached_property
    def games(self) -> list[SelfPlayGame]:
        """The games of self-play that the replay files hold, oldest first."""
        files = selfplay_games.replay_files(self.folder)
        by_file = [
            selfplay_games.read_selfplay_games(path, number, self._rules)
            for number, path in files.items()
        ]
        if old := by_file.count([]):
            message = f"{old} replay files in {self.folder} hold no whole games"
            reason = "as their format is version 1, or they hold only later segments of long games"
            warnings.warn(f"{message}, {reason}.", stacklevel=3)
        return [game for games in by_file for game in games]

    def _rules(self, board: str) -> Game:
        stored = self._stored
        if stored.about.game.target and self._game is None:
            remedy = f"give load_run game={clip(repr(stored.about.game.target))}"
            raise untrusted(f"{self.folder} plays a custom game", remedy)
        chosen = stored.game_for(str(self.folder), player_settings(self._game, {}).game)
        if chosen.label != stored.about.game.label:
            raise InputError(f"{self.folder} plays {stored.about.game.label}, not {chosen.label}.")
        return make_games(chosen, [board])[0]

    @cached_property
    def _stored(self) -> Checkpoint:
        return Checkpoint.load(self.latest)

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Run {self.folder}: {len(self._data.rows)} iterations, {state}>"


def load_run(folder: str | os.PathLike[str], *, game: GameLike | None = None) -> Run:
    """Open a run, finished or not. For the `games` of a game of your own, give its class."""
    path = user_path(os.fspath(folder))
    runs = find_runs(path)
    if runs != [path]:
        advice = f"Name one of the runs in it, such as {runs[0]}" if runs else "Check the path."
        raise InputError(f"{path} is not a run's folder. {advice}")
    return Run(RunData.read(path), game)
