"""How a report rates its runs."""

from pydantic import Field

from azero.base.settings import Auto, Settings, Texts
from azero.net.config import Device
from azero.search.config import MAX_SIMULATIONS
from azero.workers.cluster import ClusterSettings


class Named(Settings):
    """A class of the user's. Its arguments are those that the runs have stored."""

    target: str | None = Field(default=None, alias="_target_")
    """Your own class, as `module.Class`. It does the same as an entry of trust."""


class RatingSettings(ClusterSettings):
    """The games that decide a comparison."""

    simulations: Auto[int] = Field(default=None, ge=0, le=MAX_SIMULATIONS)
    """PUCT simulations per move, without aids. auto: 8, or 0 if a learner cannot search.
    A game for one is then played with 8 and with 0, half each."""
    games: Auto[int] = Field(default=None, ge=16, le=100_000)
    """Each run's last checkpoint plays at least so many. auto: 48 to 1,200, by a game's cost."""
    boards: Texts = Field(default=[])
    """Rate all runs on these boards. Empty: each on its own, beside the runs that share them."""
    seed: int = Field(default=0, ge=0)
    """Another seed plays other openings and pairings."""
    device: Device = "auto"
    """Where networks run: auto, cpu, mps, cuda or cuda:N."""
    trust: Texts = Field(default=[])
    """Your own games, networks and learners that the runs may import, as in [a.Game,b.Net]."""
    game: Named = Named()
    net: Named = Named()
    learner: str | None = None
    """Your own learner, as `module.Class`. It does the same as an entry of trust."""

    @property
    def trusted(self) -> list[str]:
        """The classes that the user has named. No others are imported."""
        named = [*self.trust, self.game.target, self.net.target, self.learner]
        return [name.replace(":", ".") for name in named if name]
