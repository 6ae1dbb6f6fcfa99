"""The settings of a tournament."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from azero.agents.settings import NO_NETWORK, PlayerSettings, PlayerSpec, PlayerSpecs
from azero.base.settings import Auto, NoEffect, Texts
from azero.search.settings import MAX_SIMULATIONS

_Counts = Annotated[
    list[Annotated[int, Field(ge=0, le=MAX_SIMULATIONS)]],
    BeforeValidator(lambda value: [value] if isinstance(value, int) else value),
]
_NOT_BALANCED = NoEffect("without openings=balanced", lambda arena: arena.openings != "balanced")
_FROM_A_FILE = NoEffect(
    "with openings from a file",
    lambda arena: arena.instances or arena.openings not in ("random", "balanced"),
)


class TournamentConfig(PlayerSettings):
    """Who plays, where, and how often."""

    players: PlayerSpecs = Field(default=[], max_length=64)
    """Player specs, sweeps' folders or patterns. One player alone meets the baselines."""
    against: PlayerSpecs = Field(default=[], max_length=64)
    """Opponents for a gauntlet. Everyone in players meets each of them."""
    ladder: bool = False
    """Replace a run folder by all its checkpoints. Each meets the next, and the opponents."""
    simulations: Annotated[_Counts, NO_NETWORK] = Field(default=[], max_length=64)
    """Enter each network once for each of these counts, as in [0,16,64]. A player with a :N of its
    own keeps that."""
    anchor: PlayerSpec = Field(default=None, min_length=1)
    """The player whose Elo is 0. It joins if it is not listed. By default the mean is 0."""
    rounds: Auto[int] = Field(default=None, ge=1, le=500)
    """In place of a round robin, play so many rounds between neighbours in rating.
    auto: 3, where sweeps, patterns or simulations give over 12 players."""
    boards: Texts = Field(default=[])
    """Boards, such as [3x3,8x8k5]. Empty: those of the checkpoints in play."""
    games: int = Field(default=100, ge=1, le=1_000_000)
    """Games per match, both seats counted."""
    openings: str = Field(default="random", min_length=1)
    """Where each pair of games starts: random, balanced, or a file of positions."""
    instances: str | None = Field(default=None, min_length=1)
    """A file of instances or positions, which are all played unless you set games. In a game for
    one, a column optimum or cost gives each player's gap."""
    opening_plies: Annotated[int, _FROM_A_FILE] = Field(default=2, ge=0, le=200)
    """The moves of a random opening. A balanced one has at least so many."""
    openings_judge: Annotated[PlayerSpec, _NOT_BALANCED] = Field(default=None, min_length=1)
    """The player whose values pick balanced openings. By default perfect play, else a network
    that knows the board, else mcts:100."""
    verdict: Literal["auto", True, False] = "auto"
    """Examine each player against perfect play. auto: yes on boards that solve quickly, except for
    outside engines and in a tournament of rounds."""

    @property
    def plays_all_instances(self) -> bool:
        return bool(self.instances) and "games" not in self.model_fields_set
