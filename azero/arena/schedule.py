"""Who meets whom."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from azero.agents.baselines import random_and_baselines
from azero.agents.spec import Spec, read_spec
from azero.arena.entries import Entries, short_labels
from azero.arena.ratings import rate
from azero.arena.results import MatchResult
from azero.arena.settings import TournamentConfig
from azero.base.errors import InputError
from azero.games.game import Game

FEW_PLAYERS, USUAL_ROUNDS = 12, 3

Pairing = tuple[Spec, Spec]


@dataclass(frozen=True)
class Schedule:
    """A round robin, a gauntlet or a ladder, or else `rounds` between neighbours in rating."""

    players: list[Spec]
    against: list[Spec]
    ladder: bool = False
    rounds: int | None = None
    anchor: Spec | None = None
    """If no pairing has it, it joins the rounds, or else meets every player."""

    @classmethod
    def read(
        cls, config: TournamentConfig, entries: Entries, given: Sequence[Spec] = ()
    ) -> "Schedule":
        """Load the players that `config` lists. `given` ones stand in for its `players`."""
        if not (given or config.players):
            raise InputError("name some players, as in players=[runs/NAME,rules,random]")
        players = list(given) or entries.read(config.players, config.ladder, config.simulations)
        rounds = config.rounds
        many = entries.expanded and len(players) > FEW_PLAYERS
        against = entries.read(config.against)
        if rounds is None and many and (config.ladder or not against):
            rounds = USUAL_ROUNDS
        anchor = _find(config.anchor, players + against) if config.anchor else None
        return cls(players, against, config.ladder, rounds, anchor)

    def first_round(self, game: Game) -> list[Pairing]:
        """Return the pairings that depend on no result. They link all players."""
        against = self._opponents(game)
        pairings = list(itertools.product(self.players, against))
        if self.rounds:
            pairings += itertools.pairwise(self._field())
        elif self.ladder:
            pairings += itertools.pairwise(reversed(self.players))
        elif not against:
            pairings += itertools.combinations(self.players, 2)
        if self.anchor and self.anchor.text not in _texts(itertools.chain(*pairings)):
            pairings += itertools.product(self.players, [self.anchor])
        # With a spec listed twice, its other matches would come twice as well.
        unique: dict[frozenset[str], Pairing] = {}
        for pairing in pairings:
            unique.setdefault(_texts(pairing), pairing)
        return list(unique.values())

    def next_round(self, game: Game, results: Sequence[MatchResult]) -> list[Pairing]:
        """Pair each player with the nearest one below it that it has not met on this board.

        A match between near equals tells the most about both.
        """
        results = [result for result in results if result.board == str(game.board)]
        field = self._field()
        met = {frozenset(result.players) for result in results}
        elo = {rating.player: rating.elo for rating in rate(results)}
        ranked = sorted(field, key=lambda spec: -elo.get(spec.text, 0))
        pairings: list[Pairing] = []
        for rank, player in enumerate(ranked):
            below = ((player, other) for other in ranked[rank + 1 :])
            pairings += itertools.islice((pair for pair in below if _texts(pair) not in met), 1)
        return pairings

    def most_matches(self, game: Game) -> int:
        """Return how many matches all rounds have on one board, at most."""
        size = len(self._field())
        later = min(((self.rounds or 1) - 1) * (size - 1), (size - 1) * (size - 2) // 2)
        return len(self.first_round(game)) + later

    def _field(self) -> list[Spec]:
        """Return those who meet one another in rounds, each once."""
        joins = [self.anchor] if self.anchor else []
        listed = _texts(self.players + self.against)
        specs = [spec for spec in joins if spec.text not in listed] + self.players
        return list({spec.text: spec for spec in specs}.values())

    def _opponents(self, game: Game) -> list[Spec]:
        """Return `against`. A player alone, and a ladder, meet the baselines by default."""
        first = self.players[0]
        alone = len(self.players) == 1
        if self.against or not (alone or (self.ladder and not self.rounds)):
            return self.against
        texts = random_and_baselines(game)
        if alone and first.kind == "checkpoint" and first.uses_network:
            texts.append(":".join(["untrained", str(first.number), *first.options]))
        return [read_spec(text) for text in texts]


def _find(anchor: str, listed: Sequence[Spec]) -> Spec:
    """Return the listed player that `anchor` means, by its spec or its label, or else a new one."""
    labels = short_labels(listed)
    for spec in listed:
        if anchor in (spec.text, labels[spec.text]):
            return spec
    try:
        new = read_spec(anchor)
    except InputError as error:
        raise InputError(f"anchor: {error}") from None
    return next((spec for spec in listed if spec.same_checkpoint_and_search(new)), new)


def _texts(specs: Iterable[Spec]) -> frozenset[str]:
    return frozenset(spec.text for spec in specs)
