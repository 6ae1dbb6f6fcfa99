"""`uci:COMMAND`: an outside chess program, spoken to over the Universal Chess Interface."""

import re

from azero.agents.program import EngineConfig, OutsideAgent
from azero.base.arrays import Array
from azero.base.errors import InputError, clip, suggest
from azero.games.chess.formats import VARIANT_NAMES
from azero.games.chess.rules import Chess
from azero.games.game import Game
from azero.games.notation import Notation

UCI_GAME = Chess.name
_LIMITS = ("depth", "nodes", "movetime")
_SETTING = re.compile(r":([A-Za-z][\w .-]*)=")
_DECLARED = re.compile(r"option name (.+?) type (\w+)(.*)")


def speaks_uci(game: Game) -> bool:
    return isinstance(game, Chess)


def plain_name(option: str) -> str:
    """Spell an option so that its capitals, spaces and underscores do not count."""
    return re.sub(r"[\s_]", "", option).lower()


class UciAgent(OutsideAgent):
    """Its spec is `COMMAND:KEY=VALUE:...`. A key is a limit, or one of the engine's options."""

    protocol = "uci"
    farewell = "quit"

    def __init__(self, spec: str, config: EngineConfig) -> None:
        command, *parts = _SETTING.split(spec)
        self._options = dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))
        limits = {key: self._options.pop(key) for key in _LIMITS if key in self._options}
        for key, value in limits.items():
            if not re.fullmatch(r"[1-9]\d{0,11}", value):
                raise InputError(f"uci:{clip(spec, 200)}: {key} should be a whole number from 1.")
        if config.nodes:
            limits.setdefault("nodes", str(config.nodes))
        if "movetime" in limits:
            config = config.model_copy(update={"turn_ms": int(limits["movetime"])})
        elif not limits or config.turn_ms != EngineConfig().turn_ms:
            limits["movetime"] = str(max(1, config.turn_ms))
        self._go = " ".join(["go", *(f"{key} {value}" for key, value in limits.items())])
        self._plies = 0
        super().__init__(command, config)

    def _greet(self, game: Game) -> None:
        self._program.send("uci")
        declared = {}
        for line in self._answers("uci"):
            if line == "uciok":
                break
            if option := _DECLARED.fullmatch(line):
                declared[plain_name(option[1])] = option
        variant = VARIANT_NAMES[game.board]
        if variant != "chess":
            if "ucivariant" not in declared or variant not in declared["ucivariant"][3].split():
                raise self._fault(f"cannot play chess on {game.board}. Fairy-Stockfish can")
            self._program.send(f"setoption name UCI_Variant value {variant}")
        given = set(map(plain_name, self._options))
        if "ucielo" in given and "ucilimitstrength" in declared.keys() - given:
            self._program.send("setoption name UCI_LimitStrength value true")  # or it has no effect
        for key, value in self._options.items():
            self._set_option(key, value, declared)
        self._begin_game()

    def _set_option(self, key: str, value: str, declared: dict[str, re.Match[str]]) -> None:
        """An engine passes over what it does not know, so its declarations are checked here."""
        if plain_name(key) not in declared:
            names = [option[1].replace(" ", "_") for option in declared.values()]
            advice = suggest(key, [*names, *_LIMITS]) or f" It has {clip(', '.join(names), 400)}"
            raise self._fault(f"has no option {clip(key)}.{advice}".rstrip("."))
        name, kind, details = declared[plain_name(key)].groups()
        if kind == "spin" and (span := re.search(r"min (-?\d+) max (-?\d+)", details)):
            low, high = map(int, span.groups())
            if not (re.fullmatch(r"-?\d{1,19}", value) and low <= int(value) <= high):
                raise self._fault(f"takes a whole number from {low} to {high} for {name}")
        elif kind in ("check", "combo"):
            choices = ["true", "false"] if kind == "check" else details.split(" var ")[1:]
            spellings = {plain_name(choice): choice for choice in choices}
            if plain_name(value) not in spellings:
                raise self._fault(f"takes one of {clip(', '.join(choices), 200)} for {name}")
            value = spellings[plain_name(value)]
        self._program.send(f"setoption name {name} value {value}")

    def _begin_game(self) -> None:
        self._program.send("ucinewgame", "isready")
        next(line for line in self._answers("isready") if line == "readyok")

    def _move(self, game: Game, state: Array, actions: list[int]) -> int:
        assert isinstance(game, Chess)
        if len(actions) < self._plies:
            self._begin_game()
        self._plies = len(actions)
        fen, moves = game.with_recent_moves(state)
        position = " ".join(["position fen", fen, *(["moves", *moves] if moves else [])])
        self._program.send(position, self._go)
        line = next(line for line in self._answers(self._go) if line.startswith("bestmove"))
        answer = "".join(line.split()[1:2])
        action = Notation(game).find(state, game.legal(state), answer)
        if action is None:
            played = f"'{clip(answer, 20)}' in {game.write_set_up(state)}"
            raise self._fault(f"played the illegal move {played}")
        return action
