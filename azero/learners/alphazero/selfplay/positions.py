"""The positions of the games in progress, which wait for their results.

They outweigh all else that a job has. So each crosses over from its worker once, and is stored
once, in a file with the others of its iteration.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from azero.base.arrays import Array, nest, unnest
from azero.base.files import make_folder
from azero.base.tensorfile import DamagedFileError, read_tensors, write_tensors
from azero.games.game import Game
from azero.games.trajectory import Samples, Trajectory
from azero.learners.alphazero.selfplay.actor import End
from azero.learners.alphazero.selfplay.jobs import Played
from azero.learners.alphazero.selfplay.segments import segment_starts
from azero.learners.writer import Writer

FORMAT, VERSION = "open positions", 1
FOLDER = "resume/positions"
_WORTH_A_COPY = 0.5
_ADOPTED = 0
"""In place of an iteration, for the positions that a run's state of version 1 or 2 holds."""


class OpenPositions:
    """By iteration and board. An iteration's are kept until the last of their games has ended."""

    def __init__(self, run_folder: Path | None, writer: Writer, segment: int = 0) -> None:
        self._segment = segment
        self._writer = writer
        self._folder = run_folder / FOLDER if run_folder else None
        self.kept: dict[int, dict[str, Samples]] = {}
        self._filed = set[int]()

    def add(self, iteration: int, jobs: Sequence[tuple[Game, Played]]) -> list[Trajectory]:
        """Take an iteration's positions, and return the games and segments that have ended."""
        trajectories = []
        ids = np.concatenate([played.games.ids for _, played in jobs])
        plies = np.concatenate([played.games.plies for _, played in jobs])
        order = np.argsort(ids)
        firsts = segment_starts(ids, plies, self._segment)
        new = self.kept[iteration] = {}
        for game in dict.fromkeys(game for game, _ in jobs):
            on_board = [played for its_game, played in jobs if its_game is game]
            new[str(game.board)] = Samples.join([played.turns for played in on_board])
            ends = [end for played in on_board for end in played.ends]
            trajectories += self._whole_games(game, ends, iteration)
        for number in list(self.kept):
            self._forget_ended_games(number, ids[order], firsts[order])
        self._write_new_files()
        return trajectories

    def _forget_ended_games(self, iteration: int, going: Array, firsts: Array) -> None:
        """`going` has the identities in order, and `firsts` the first plies that still wait."""
        boards = self.kept[iteration]
        for board, samples in list(boards.items()):
            places = np.searchsorted(going, samples["game"]).clip(max=len(going) - 1)
            needed = (going[places] == samples["game"]) & (samples["ply"] >= firsts[places])
            if not needed.any():
                del boards[board]
            elif needed.mean() < _WORTH_A_COPY:
                boards[board] = samples.take(needed)
        if not boards:
            del self.kept[iteration]

    def _whole_games(self, game: Game, ends: Sequence[End], iteration: int) -> list[Trajectory]:
        board = str(game.board)
        ids = np.array([end.id for end in ends])
        parts = [boards[board] for boards in self.kept.values() if board in boards]
        ended = Samples.join([part.take(np.isin(part["game"], ids)) for part in parts])
        order = np.lexsort([ended["ply"], ended["game"]])
        firsts, lasts = np.searchsorted(ended["game"][order], [ids, ids + 1])
        trajectories = []
        for end, first, last in zip(ends, firsts, lasts, strict=True):
            rows = order[first:last]
            if self._segment:
                plies = ended["ply"][rows]
                start = segment_starts(end.id, end.plies - 1, self._segment)
                rows = rows[(plies >= start) & (plies < end.plies)]
            trajectories.append(_trajectory(game, ended.take(rows), end, iteration))
        return trajectories

    def _write_new_files(self) -> None:
        if self._folder is None:
            return
        for number in sorted(self.kept.keys() - self._filed):
            arrays: dict[str, Array] = {}
            for board, samples in self.kept[number].items():
                arrays |= nest(board, samples)
            make_folder(self._folder, "run_dir")
            path = self._path(number)
            self._writer.write(partial(write_tensors, path, FORMAT, VERSION, {}, arrays))
        self._filed = set(self.kept)

    def prune(self) -> None:
        """Delete the files whose games have all ended, and any that a crash has left."""
        if self._folder:
            needed = {self._path(number) for number in self.kept}
            self._writer.write(partial(_delete_others, self._folder, needed))

    def state(self) -> Array:
        """Name its files."""
        return np.array(list(self.kept), np.int64)

    def restore(self, iterations: Array) -> list[str]:
        """Read the files. If one is unusable, keep none, and return a complaint."""
        for number in iterations.tolist():
            try:
                _, arrays = read_tensors(self._path(number), FORMAT, VERSION)
            except DamagedFileError:
                self.kept = {}
                return [f"{self._path(number)} is missing or damaged; self-play begins new games."]
            boards = {name.partition("/")[0] for name in arrays}
            self.kept[number] = {board: Samples(unnest(board, arrays)) for board in sorted(boards)}
        self._filed = set(self.kept)
        return []

    def adopt(self, game: Game, ids: Array, played: Mapping[str, Array]) -> None:
        """Take a job's positions from an older state. There, `game` is a row of the job's `ids`."""
        if not played:
            return
        boards = self.kept.setdefault(_ADOPTED, {})
        board = str(game.board)
        others = [boards[board]] if board in boards else []
        boards[board] = Samples.join([*others, Samples(played, game=ids[played["game"]])])

    def _path(self, iteration: int) -> Path:
        assert self._folder
        return self._folder / f"{iteration:06d}.safetensors"


def _delete_others(folder: Path, needed: set[Path]) -> None:
    for path in set(folder.glob("*.safetensors*")) - needed:
        path.unlink()


def _trajectory(game: Game, samples: Samples, end: End, iteration: int) -> Trajectory:
    returns = np.array([end.result, -end.result], np.float32)
    if game.has_returns:
        returns = game.returns_batch(end.state[None])[0]
    samples["outcome"] = returns[samples["mover"]]
    return Trajectory(
        game,
        samples,
        end.state,
        returns,
        iteration,
        id=end.id,
        seats=end.seats,
        cut_off=end.cut_off,
        goes_on=end.goes_on,
    )
