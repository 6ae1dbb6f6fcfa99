"""The settings of a search."""

from typing import Annotated

from pydantic import AfterValidator, Field

from azero.base.catalog import RULES
from azero.base.settings import Auto, Pluggable
from azero.games.game import Game

MAX_SIMULATIONS = 100_000
SCORE_WEIGHT = 0.2


def _known_rule(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"it should be one of {', '.join(RULES)}")
    return name


RuleName = Annotated[str, AfterValidator(_known_rule)]


class SearchRules(Pluggable):
    """How a search spends its simulations."""

    name: RuleName = "gumbel"
    """The selection rule. `search=gumbel` and `search=puct` set it."""
    solver: bool = True
    """Back proven wins, losses and draws up the tree, and search them no further."""
    forced_moves: bool = True
    """Use the game's forced moves, such as wins and blocks, and play an only move unevaluated."""
    rules_of_thumb: bool = True
    """With forced moves, also skip those that are seldom best. In Go: filling an eye, and passing
    early. In rare positions this hides the best move, and a proof may then be wrong."""
    cache: bool = True
    """Remember evaluations in a bounded table."""
    leaves: int = Field(default=1, ge=1, le=256)
    """Leaves per game and network call, kept apart by virtual loss. It speeds up single games."""
    softening: float = Field(default=1.0, ge=0.1, le=100)
    """The network's logits are divided by this, so that search also tries moves that it doubts."""
    score_weight: Auto[float] = Field(default=None, ge=0, le=1)
    """In a game with a final count, such as Go: the share of a value that is the size of the lead.
    auto: 0.2, and 0 under recipe=alphazero."""
    candidates: int = Field(default=8, ge=1, le=10_000)
    """Gumbel: the root moves that enter sequential halving."""
    c_visit: float = Field(default=50.0, ge=0)
    """Gumbel: a value adds (c_visit + most visits) * c_scale * value to its move's logit."""
    c_scale: float = Field(default=0.06, gt=0, le=100)
    """Gumbel: see c_visit. Values run from -1 to 1."""
    c_puct: float = Field(default=1.5, ge=0)
    """PUCT: the weight of exploration."""
    fpu_reduction: float = Field(default=0.2, ge=0, le=2)
    """PUCT: an untried move is worth its position less this times sqrt(the prior tried)."""

    def forces_moves_in(self, game: Game) -> bool:
        """Tell whether search heeds a game's `tactics`."""
        return self.forced_moves and (game.exact_tactics or self.rules_of_thumb)

    def score_weight_in(self, game: Game) -> float:
        """Return the weight that the score has in a game."""
        if self.score_weight is None:
            return SCORE_WEIGHT if game.has_final_count else 0.0
        return self.score_weight if game.can_be_counted else 0.0


class PlayRules(SearchRules):
    """The defaults in play. Training sharpens a policy until search would hardly question it."""

    name: RuleName = "puct"
    """The selection rule. `search=gumbel` and `search=puct` set it."""
    rules_of_thumb: bool = False
    """With forced moves, also skip those that are seldom best. In Go: filling an eye, and passing
    early. In rare positions this hides the best move, and a proof may then be wrong."""
    softening: float = Field(default=2.0, ge=0.1, le=100)
    """The network's logits are divided by this, so that search also tries moves that it doubts."""


class SearchConfig(SearchRules):
    """A search's rules, its size, and how it explores in self-play."""

    simulations: int = Field(default=16, ge=1, le=MAX_SIMULATIONS)
    """Simulations per move."""
    noise_fraction: float = Field(default=0.25, ge=0, le=1)
    """PUCT in self-play: the share of Dirichlet noise in the root's prior."""
    noise_alpha: Auto[float] = Field(default=None, gt=0)
    """PUCT in self-play: the noise's concentration. auto: 10 / the number of moves."""
    sample_plies: int = Field(default=12, ge=0)
    """PUCT in self-play: up to this ply, moves are drawn in proportion to their visits."""

    @classmethod
    def of(cls, rules: SearchRules, simulations: int) -> "SearchConfig":
        """Return `rules` with a simulation count."""
        return cls(**{**rules.model_dump(), "simulations": simulations})
