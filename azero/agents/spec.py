"""Read the player specs that users type."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from azero.agents.agent import Agent
from azero.base.errors import InputError, clip, suggest
from azero.base.plugins import can_find
from azero.games.minimax import EXACT
from azero.net.checkpoint import BEST, Checkpoint, find_checkpoint, shipped
from azero.search.settings import MAX_SIMULATIONS

DEFAULT_SIMULATIONS = 64
MAX_DEPTH = 676
PROTOCOLS = ("engine", "gtp", "uci")
"""What stands before the command of an outside program. All are of the kind "engine"."""
_FORMS = (
    "random, rules, rules:ordered, minimax, minimax:D, mcts:N, untrained:N, engine:COMMAND, "
    "gtp:COMMAND, uci:COMMAND, module.Class"
)
_KINDS = ("random", "rules", "minimax", "mcts", "untrained", "engine")
_OPTION = re.compile(r"(.+):([\w.]+=[^/\\:]*)")
_COUNT = re.compile(r"(.+):([^/\\:]*)")


class Entrant(NamedTuple):
    """What results say about a player."""

    name: str
    search: str = ""
    """Its simulations and aids, in words. Empty where its name says it all."""
    from_records: bool = False
    """Whether it learned from game records, and not from self-play alone."""


@dataclass(frozen=True)
class Spec:
    """A player spec that has been read and checked, with its checkpoint if it names one."""

    text: str
    kind: str
    """One of `_KINDS`, "checkpoint", or "own" for the user's Agent."""
    number: int = 0
    """Simulations, rollouts or depth."""
    checkpoint: Checkpoint | None = None
    path: Path | None = None
    agent: Agent | None = None
    """The player itself, where the Python interface has it already."""
    source: str = ""
    """What stands before the simulations: a path, a shipped name, "untrained" or a class."""
    options: tuple[str, ...] = ()
    """Search settings of its own, or the arguments of its class, as `KEY=VALUE`."""

    @property
    def uses_network(self) -> bool:
        return self.kind == "untrained" or bool(self.checkpoint and self.checkpoint.about.network)

    @property
    def protocol(self) -> str | None:
        """Of an outside program: which of the PROTOCOLS it speaks."""
        return self.text.partition(":")[0] if self.kind == "engine" else None

    @property
    def needs_moves(self) -> bool:
        """Whether it is an outside program that cannot be told a position without its moves."""
        return self.protocol in ("engine", "gtp")

    @property
    def names_simulations(self) -> bool:
        """Whether its text gives a count, rather than leave it to the default."""
        return self.text != ":".join([self.source, *self.options])

    @property
    def run(self) -> Path | None:
        """The run folder that its checkpoint belongs to, if any."""
        if self.path is None:
            return None
        folder = self.path if self.path.is_dir() else self.path.parent
        if folder.name == "checkpoints" and not (folder / BEST).exists():
            folder = folder.parent
        return folder if (folder / BEST).exists() else None

    def same_checkpoint_and_search(self, other: "Spec") -> bool:
        """Tell whether two specs are one checkpoint's player, however they are spelled."""
        same_file = bool(self.path and other.path and self.path.samefile(other.path))
        return same_file and (self.number, self.options) == (other.number, other.options)

    def searching(self, simulations: int) -> "Spec":
        """Return the same network with another number of simulations."""
        text = ":".join([self.source, str(simulations), *self.options])
        return replace(self, text=text, number=simulations)


def read_spec(text: str) -> Spec:
    """Parse a spec, and load the checkpoint that it names. A class is not imported yet."""
    text = text.strip()
    kind, colon, argument = text.partition(":")
    if kind == "engine" or (kind in PROTOCOLS and not find_checkpoint(split_spec(text)[0])):
        return Spec(text, "engine")
    if text in ("random", "rules", "rules:ordered"):
        return Spec(text, kind)
    if kind == "minimax":
        return Spec(text, kind, _number(text, argument, 1, MAX_DEPTH) if colon else EXACT)
    if kind == "mcts":
        return Spec(text, kind, _number(text, argument, 1, MAX_SIMULATIONS))
    source, count, options = split_spec(text)
    if names_agent(text) and can_find(source):
        return Spec(text, "own", source=source, options=options)
    path = None if source == "untrained" else find_checkpoint(source)
    if source != "untrained" and path is None:
        raise InputError(
            f"the player '{clip(text, 200)}' is unknown, and no checkpoint or run folder exists at "
            f"that path.{suggest(kind, [*_KINDS, *shipped()])} Players: {_FORMS}, PATH, PATH:N, "
            f"and the shipped {', '.join(shipped())}."
        )
    simulations = DEFAULT_SIMULATIONS if count is None else _number(text, count, 0, MAX_SIMULATIONS)
    if path is None:
        return Spec(text, "untrained", simulations, source=source, options=options)
    checkpoint = Checkpoint.load(path)
    if options and not checkpoint.about.network:
        raise InputError(f"{clip(source, 200)} plays without search. Leave out :{clip(options[0])}")
    return Spec(text, "checkpoint", simulations, checkpoint, path, source=source, options=options)


def names_agent(text: str) -> bool:
    """Tell whether a spec has the form `module.Class:KEY=VALUE`, and is no checkpoint's path."""
    source, count, _ = split_spec(text.strip())
    dotted = re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)+", source)
    is_file = source.endswith(".safetensors") or find_checkpoint(source)
    return bool(dotted) and count is None and not is_file


def split_spec(text: str) -> tuple[str, str | None, tuple[str, ...]]:
    """Cut `SOURCE:N:KEY=VALUE:...` into its three parts. A path may hold colons itself."""
    options: tuple[str, ...] = ()
    while not find_checkpoint(text) and (match := _OPTION.fullmatch(text)):
        text = match[1]
        options = (match[2], *options)
    if not find_checkpoint(text) and (match := _COUNT.fullmatch(text)):
        return match[1], match[2], options
    return text, None, options


def _number(spec: str, text: str, low: int, high: int) -> int:
    if not re.fullmatch(r"\d{1,9}", text) or not low <= int(text) <= high:
        raise InputError(
            f"the player '{clip(spec, 200)}' needs a whole number from {low} to {high} "
            "after its colon."
        )
    return int(text)
