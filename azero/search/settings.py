"""The settings of a search: those that all rules share, and beside them each rule's own."""

import pkgutil
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from azero.base.catalog import RULES
from azero.base.settings import Auto, NoEffect, Pluggable, Settings
from azero.games.game import Game
from azero.search.rules.puct import PuctSettings
from azero.search.rules.rule import Rule

MAX_SIMULATIONS = 100_000
SCORE_WEIGHT = 0.2
USUAL_EXPLORATION = PuctSettings().model_dump(include={"c_puct", "fpu_reduction"})
_EXPLORATION_WITH_COUNT = {"c_puct": 0.5, "fpu_reduction": 0.1}


def _known_rule(name: str) -> str:
    if name not in RULES:
        raise ValueError(f"it should be one of {', '.join(RULES)}")
    return name


def rule_class(name: str) -> type[Rule]:
    return pkgutil.resolve_name(RULES[name])


def _joined(kinds: Iterable[type[Settings]]) -> type[Settings]:
    bases = [kind for kind in dict.fromkeys(kinds) if kind is not Settings]
    return type("RuleKeys", tuple(reversed(bases)), {"__module__": __name__})


# A search has the keys of every rule, as a user's rule may build on any, and a sweep may try all.
_RuleKeys: Any = _joined(rule_class(name).settings_type for name in RULES)
_SelfPlayRuleKeys: Any = _joined(rule_class(name).selfplay_settings_type for name in RULES)

RuleName = Annotated[
    str,
    AfterValidator(_known_rule),
    NoEffect("beside search._target_", lambda command: command.search.target),
]
RulesOfThumb = Annotated[
    bool,
    NoEffect("with search.forced_moves=false", lambda command: not command.search.forced_moves),
]
CountKept = Annotated[
    bool, NoEffect("with search.keep_tree=false", lambda command: not command.search.keep_tree)
]
_NO_COUNT = NoEffect("in a game without a final count", lambda command: command.game.lacks_count)


class _SharedKeys(Pluggable):
    name: RuleName = "gumbel"
    """The selection rule. `search=gumbel` and `search=puct` set it."""
    solver: bool = True
    """Back proven wins, losses and draws up the tree, and search them no further."""
    forced_moves: bool = True
    """Use the game's hints about forced moves, such as wins and blocks. If only one move is left,
    it is played without asking the network."""
    rules_of_thumb: RulesOfThumb = True
    """Let forced moves also skip moves that are seldom best. In Go, those fill an eye or pass
    early. In rare positions this hides the best move, and a proof may then be wrong."""
    cache: bool = True
    """Remember evaluations in a bounded table."""
    leaves: Auto[int] = Field(default=1, ge=1, le=256)
    """How many leaves of one tree go to the network together. auto: up to 16, where few games are
    searched at length."""
    keep_tree: bool = False
    """Start each search from what the game's last one found below the moves since then."""
    count_kept: CountKept = False
    """Count a kept tree's simulations towards the number asked for. If not, all are new."""
    softening: float = Field(default=1.0, ge=0.1, le=100)
    """Divide the network's logits by this. Above 1, search also tries moves that the network
    doubts."""
    score_weight: Annotated[Auto[float], _NO_COUNT] = Field(default=None, ge=0, le=1)
    """In a game with a final count, such as Go, search also prefers a larger lead. This is the
    lead's share of a value. auto: 0.2."""


class SearchRules(_RuleKeys, _SharedKeys):  # type: ignore[misc]
    """How a search spends its simulations."""

    def without_effect(self, command: Any) -> dict[str, str]:
        """Also name the keys of the rules that are not in use."""
        conditions = super().without_effect(command)
        if self.target or command.mixes_rules:
            return conditions
        rule = rule_class(self.name)
        used = rule.settings_type.model_fields | rule.selfplay_settings_type.model_fields
        unused = (_RuleKeys.model_fields | _SelfPlayRuleKeys.model_fields).keys() - used.keys()
        return conditions | dict.fromkeys(unused, f"under search={self.name}")

    def forces_moves_in(self, game: Game) -> bool:
        return self.forced_moves and (game.exact_tactics or self.rules_of_thumb)

    def score_weight_in(self, game: Game) -> float:
        if self.score_weight is None:
            return SCORE_WEIGHT if game.has_final_count else 0.0
        return self.score_weight if game.can_be_counted else 0.0


class PlayRules(SearchRules):
    """The defaults in play. Training sharpens a policy until search would hardly question it."""

    name: RuleName = "puct"
    """The selection rule. `search=gumbel` and `search=puct` set it."""
    rules_of_thumb: RulesOfThumb = False
    """Let forced moves also skip moves that are seldom best. In Go, those fill an eye or pass
    early. In rare positions this hides the best move, and a proof may then be wrong."""
    softening: float = Field(default=2.0, ge=0.1, le=100)
    """Divide the network's logits by this. Above 1, search also tries moves that the network
    doubts."""
    leaves: Auto[int] = Field(default=None, ge=1, le=256)
    """How many leaves of one tree go to the network together. auto: up to 16, where few games are
    searched at length."""
    keep_tree: bool = True
    """Start each search from what the game's last one found below the moves since then."""
    count_kept: CountKept = True
    """Count a kept tree's simulations towards the number asked for. If not, all are new."""
    c_puct: Auto[float] = Field(default=None, ge=0)
    """PUCT: the weight of exploration. auto: 0.5 for a network that has learned the final count,
    and else 1.5."""
    fpu_reduction: Auto[float] = Field(default=None, ge=0, le=2)
    """PUCT: the doubt about untried moves. Their value is the position's, minus this times the
    square root of the prior that was tried. auto: 0.1 for a network that has learned the final
    count, and else 0.2."""
    lcb: float = Field(default=4.0, ge=0)
    """PUCT: play the move whose value is highest after so many standard errors are taken off.
    0: play the most visited."""
    quantise: Auto[bool] = None
    """Run the network in 8 bits on a CPU, if its answers stay close. auto: where that is quicker,
    by the clock and from 400 simulations on."""
    threads: int = Field(default=1, ge=1, le=256)
    """The CPU cores that share the network's work in one search."""

    @classmethod
    def like(cls, config: "SearchConfig") -> "PlayRules":
        """Return the rules of self-play's search, for a player."""
        selfplay_keys = set(type(config).model_fields) - set(cls.model_fields)
        return cls(**config.model_dump(exclude=selfplay_keys))

    def config_for(self, simulations: int, learned_count: bool) -> "SearchConfig":
        """Return the settings of a network's search."""
        runtime_keys = set(PlayRules.model_fields) - set(SearchConfig.model_fields)
        values = self.model_dump(exclude=runtime_keys)
        exploration = _EXPLORATION_WITH_COUNT if learned_count else USUAL_EXPLORATION
        for key, default in exploration.items():
            if values[key] is None:
                values[key] = default
        return SearchConfig(**values, simulations=simulations)


class SearchConfig(_SelfPlayRuleKeys, SearchRules):  # type: ignore[misc]
    """A search's rules, its size, and how it explores in self-play."""

    simulations: int = Field(default=16, ge=1, le=MAX_SIMULATIONS)
    """Simulations per move."""
