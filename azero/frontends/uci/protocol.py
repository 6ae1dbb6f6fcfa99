"""The engine's side of UCI. The player works on a thread, so that commands are always heard."""

import contextlib
import re
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from importlib import metadata

from azero.agents.uci import plain_name
from azero.base.arrays import Array
from azero.base.errors import InputError, clip
from azero.base.text import read_lines
from azero.frontends.uci.limits import Limits
from azero.frontends.uci.player import UciPlayer, UciSettings
from azero.games.chess.formats import VARIANT_NAMES, VARIANTS
from azero.games.notation import Notation

_LONGEST_LINE = 2**17
"""Bytes. The longest game of chess fits."""
_OVERHEAD_MS, _MOST_OVERHEAD_MS = 30, 5000
_GREETING_SECONDS = 4
"""It loads for so long before it answers `uci`, as some clients start the clock after that."""
_NO_MOVE = "0000"


def serve(settings: UciSettings) -> None:
    """Answer commands until `quit` or the end of the input. Anything else goes to stderr."""
    out = sys.stdout
    lock = threading.Lock()

    def say(line: str) -> None:
        with lock:
            print(" ".join(line.split()), file=out, flush=True)

    with contextlib.redirect_stdout(sys.stderr), ThreadPoolExecutor(1) as thread:
        engine = Engine(UciPlayer(settings, say), thread, say)
        try:
            for line in read_lines(sys.stdin.fileno(), _LONGEST_LINE):
                if line.split()[0] == "quit":
                    break
                engine.hear(line)
            else:
                engine.finish()
        finally:
            engine.stop()


class Engine:
    """Follows one client. What it cannot carry out, it explains in an `info string`."""

    def __init__(
        self, player: UciPlayer, thread: ThreadPoolExecutor, say: Callable[[str], None]
    ) -> None:
        self._player = player
        self._thread = thread
        self._say = say
        self._overhead_ms = _OVERHEAD_MS
        self._state: Array | None = player.game.start()
        """None after a `position` that could not be read."""
        self._position: list[str] = []
        """The words that gave it."""
        self._limits: Limits | None = None
        self._loaded = thread.submit(player.warm_up)
        self._search: Future[None] = self._loaded
        self._commands: dict[str, Callable[[list[str]], object]] = {
            "uci": self._greet,
            "isready": self._answer_ready,
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._set_position(["startpos"]),
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: self.stop(),
            "ponderhit": self._end_pondering,
            "debug": lambda _: None,
        }

    def hear(self, line: str) -> None:
        """Carry out one line. As the protocol asks, unknown words before a command do not count."""
        words = line.split()
        first = next((i for i, word in enumerate(words) if word in self._commands), None)
        try:
            if first is None:
                raise InputError(f"unknown command {clip(words[0])}")
            self._commands[words[first]](words[first + 1 :])
        except InputError as error:
            self._say(f"info string {error}")

    def stop(self) -> None:
        if self._limits:
            self._limits.stop()

    def finish(self) -> None:
        """Let a search that will end by itself give its answer."""
        if self._limits and not self._limits.is_open_ended:
            self._search.result()

    def _end_pondering(self, _: list[str]) -> None:
        if self._limits:
            self._limits.end_pondering()

    def _greet(self, _: list[str]) -> None:
        variant = VARIANT_NAMES[self._player.game.board]
        self._say(f"id name azero {metadata.version('azero')}")
        self._say("id author the azero developers")
        self._say("option name Ponder type check default false")
        overhead = f"default {_OVERHEAD_MS} min 0 max {_MOST_OVERHEAD_MS}"
        self._say(f"option name Move Overhead type spin {overhead}")
        variants = " ".join(f"var {name}" for name in VARIANTS)
        self._say(f"option name UCI_Variant type combo default {variant} {variants}")
        wait([self._loaded], _GREETING_SECONDS)
        self._say("uciok")

    def _answer_ready(self, _: list[str]) -> None:
        self._loaded.result()
        self._say("readyok")

    def _set_option(self, words: list[str]) -> None:
        name, _, value = " ".join(words[1:]).partition(" value ")
        option = plain_name(name)
        if option == "moveoverhead":
            if not (re.fullmatch(r"\d{1,4}", value) and int(value) <= _MOST_OVERHEAD_MS):
                raise InputError(f"Move Overhead takes 0 to {_MOST_OVERHEAD_MS} milliseconds.")
            self._overhead_ms = int(value)
        elif option == "ucivariant":
            self._set_variant(value.lower())
        elif option != "ponder":  # it ponders whenever it is asked to
            raise InputError(f"azero has no option {clip(name)}.")

    def _set_variant(self, name: str) -> None:
        if name not in VARIANTS:
            raise InputError(f"UCI_Variant takes one of {', '.join(VARIANTS)}.")
        if VARIANTS[name] != self._player.game.board:
            self.stop()
            self._search.result()
            self._player.seat(VARIANTS[name])
            self._search = self._loaded = self._thread.submit(self._player.warm_up)
            self._position = []
            self._state = self._player.game.start()

    def _set_position(self, words: list[str]) -> None:
        """A client sends the whole game each time. Only what is new is played."""
        game = self._player.game
        state, self._state = self._state, None
        known = self._position
        if state is not None and "moves" in known and words[: len(known)] == known:
            moves = words[len(known) :]
        else:
            state, text = game.read_set_up(" ".join(words))
            if state is None and words[:1] != ["startpos"]:
                raise InputError("position needs startpos, or fen and a FEN.")
            state = game.start() if state is None else state
            moves = game.split_moves(text)
        notation = Notation(game)
        for name in moves:
            try:
                state = game.step(state, notation.read_move(game.played_on(state), name))
            except InputError as error:
                raise InputError(f"position: cannot play '{clip(name, 20)}': {error}.") from None
        self._state = state
        self._position = words

    def _go(self, words: list[str]) -> None:
        """Every `go` gets its `bestmove`, or the client would wait for ever."""
        self.stop()
        game = self._player.game
        try:
            if self._state is None:
                raise InputError("there is no position to search. Send one that is legal.")
            state = game.played_on(self._state)
            self._limits = Limits(words, game.to_move(state), self._overhead_ms / 1000)
        except InputError as error:
            self._say(f"info string {error}")
            self._say(f"bestmove {_NO_MOVE}")
            return
        if self._limits.unread:
            self._say(f"info string go: {clip(' '.join(self._limits.unread))} is not understood.")
        self._search = self._thread.submit(self._answer, state, self._limits)

    def _answer(self, state: Array, limits: Limits) -> None:
        line = [_NO_MOVE]
        try:
            result = self._player.game.result(state)
            if result is None:
                line = self._player.think(state, limits)
            else:
                self._say(f"info depth 0 score {'mate' if result else 'cp'} 0")
        except Exception as error:  # nobody waits for this thread
            self._say(f"info string {error}")
        limits.await_leave()
        self._say(f"bestmove {line[0]}" + (f" ponder {line[1]}" if len(line) > 1 else ""))
