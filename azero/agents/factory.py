"""From the player specs that users type to Agents."""

import logging
import pkgutil
from collections.abc import Callable, Sequence
from functools import cached_property

from azero.agents.agent import Agent, OwnAgent, own_agent
from azero.agents.baselines import MctsAgent, MinimaxAgent, RandomAgent, RulesAgent
from azero.agents.gomocup import EngineAgent, speaks_gomocup
from azero.agents.gtp import GtpAgent
from azero.agents.network import NetworkAgent
from azero.agents.program import EngineConfig
from azero.agents.settings import NO_SEARCH, PlayerSettings, fitted_rules, read_option, with_options
from azero.agents.spec import Entrant, Spec
from azero.agents.uci import UCI_GAME, UciAgent, speaks_uci
from azero.base.arrays import derive_seed
from azero.base.catalog import DEFAULT_LEARNER, LEARNERS
from azero.base.errors import InputError, clip, untrusted
from azero.base.plugins import load_target
from azero.games.abilities import simulator_of
from azero.games.catalog import make_games
from azero.games.game import Game
from azero.games.rules import require_duel
from azero.inference.device import resolve_device
from azero.net.checkpoint import Checkpoint, Description
from azero.search.settings import PlayRules

_OUTSIDE_AGENTS: dict[str, Callable[[str, EngineConfig], Agent]] = {
    "engine": EngineAgent,
    "gtp": GtpAgent,
    "uci": UciAgent,
}
_NO_SCORE = "warning: %s has not learned the score, so score_weight has no effect on it."


class AgentFactory:
    """The players of one command, and the game and boards that they meet on."""

    def __init__(self, specs: list[Spec], settings: PlayerSettings, boards: Sequence[str | Game]):
        """Take the game and the boards from the checkpoints, unless the user gave them."""
        self.settings, self.game = settings, settings.game
        self._fresh: dict[tuple[Game, str], Checkpoint] = {}
        stored = [(s.text, s.checkpoint) for s in specs if s.checkpoint and not s.agent]
        if stored:
            self.game = stored[0][1].game_for(stored[0][0], settings.game)
        elif not settings.game.chosen and any(spec.protocol == "uci" for spec in specs):
            self.game = settings.game.changed(name=UCI_GAME)
        networks = [checkpoint.about.network for _, checkpoint in stored]
        custom = {network.target for network in networks if network and network.target}
        if len(custom) > 1 and not custom <= settings.trusted:
            names = ",".join(clip(name) for name in sorted(custom))
            raise untrusted("these players hold custom network code", f'add "trust=[{names}]"')
        for source, checkpoint in stored:
            checkpoint.require(source, self.game, settings.net, settings.trusted)
        typed = settings.game.arguments
        self.warnings = [
            f"{source} learned with other settings of the game than it plays with here."
            for source, checkpoint in stored
            if checkpoint.about.game.changed(**typed).arguments != self.game.arguments
        ]
        for spec in specs:
            unlearned = spec.checkpoint and not spec.checkpoint.about.learned_count
            if unlearned and not spec.agent and self._rules(spec).score_weight:
                logging.getLogger(__name__).warning(_NO_SCORE, spec.text)
        own_boards = dict.fromkeys(board for _, c in stored for board in c.about.boards)
        self.games = make_games(self.game, boards or list(own_boards))

    @cached_property
    def device(self) -> str:
        """Where networks run. Finding out imports torch, so it waits for the first network."""
        return resolve_device(self.settings.device)

    def agent(self, spec: Spec, game: Game, opponent: Spec | None = None) -> Agent:
        """Return the Agent for `spec`. `untrained` takes the architecture of its `opponent`."""
        if spec.agent:
            return spec.agent
        if spec.kind in ("rules", "mcts"):
            simulator_of(game)  # it may refuse
        match spec.kind:
            case "random":
                return RandomAgent()
            case "rules":
                return RulesAgent(ordered=spec.text.endswith(":ordered"))
            case "minimax":
                require_duel(game, spec.text, "Use mcts:N or rules.")
                return MinimaxAgent(spec.number)
            case "mcts":
                return MctsAgent(spec.number)
            case "own":
                return own_agent(spec.source, dict(map(read_option, spec.options)))
            case "engine":
                return self._engine(spec, game)
        if spec.checkpoint:
            spec.checkpoint.require_board(spec.text, game)
        like = opponent.checkpoint if opponent else None
        checkpoint = spec.checkpoint or self.untrained(game, like)
        return self.playing(checkpoint, spec.number, self._rules(spec))

    def agents(self, first: Spec, second: Spec, game: Game) -> tuple[Agent, Agent]:
        return self.agent(first, game, second), self.agent(second, game, first)

    def describe(self, spec: Spec, opponent: Spec | None = None) -> str:
        """Name a trained player's simulations and aids. Other players' specs say it all."""
        if isinstance(spec.agent, NetworkAgent):
            return spec.agent.describe(spec.agent.rules, spec.agent.simulations, self.games[0])
        if spec.uses_network:
            like = spec.checkpoint or (opponent.checkpoint if opponent else None)
            searcher = searcher_of(self._learner_of(like))
            rules = fitted_rules(self._rules(spec), spec.checkpoint)
            return searcher.describe(rules, spec.number, self.games[0])
        return NO_SEARCH if spec.checkpoint else ""

    def entrant(self, spec: Spec, opponent: Spec | None = None) -> Entrant:
        """Return what results say about a player."""
        from_records = bool(spec.checkpoint and spec.checkpoint.about.records)
        return Entrant(spec.text, self.describe(spec, opponent), from_records)

    def playing(
        self, checkpoint: Checkpoint, simulations: int, rules: PlayRules | None = None
    ) -> Agent:
        """Return the Agent that plays a checkpoint. A learner's own player never searches."""
        about = checkpoint.about
        if about.network:
            searcher = searcher_of(about.learner)
            rules = fitted_rules(rules or self.settings.search, checkpoint)
            return searcher(checkpoint, simulations, rules, self.device)
        if about.learner in LEARNERS:
            return pkgutil.resolve_name(LEARNERS[about.learner]).player(checkpoint)
        if about.learner not in self.settings.trusted:
            key = "trust" if self.settings.learner else "learner"
            remedy = f"add {key}={clip(about.learner)}"
            raise untrusted("that checkpoint needs its learner's player", remedy)
        return OwnAgent(load_target(about.learner).player(checkpoint.weights))

    def _engine(self, spec: Spec, game: Game) -> Agent:
        command = spec.text.partition(":")[2].strip()
        require_duel(game, spec.text, "Choose another player.")
        if not speaks(spec, game):
            only = {"engine": ", only in_a_row", "uci": ", only chess"}.get(str(spec.protocol), "")
            other = "uci" if speaks_uci(game) else "gtp"
            raise InputError(
                f"{spec.text} cannot play {game.name}{only}. "
                f"For {other.upper()}, write {other}:COMMAND."
            )
        return _OUTSIDE_AGENTS[str(spec.protocol)](command, self.settings.engine)

    def _rules(self, spec: Spec) -> PlayRules:
        try:
            rules = with_options(self.settings.search, spec.options)
        except InputError as error:
            raise InputError(f"the player '{clip(spec.text, 200)}': {error}") from None
        if rules.target and rules.target not in self.settings.trusted:  # a run stores its specs
            remedy = f"add trust={clip(rules.target)}"
            raise untrusted(f"the player '{clip(spec.text, 200)}' uses your own rule", remedy)
        return rules

    def untrained(self, game: Game, like: Checkpoint | None) -> Checkpoint:
        """Return a fresh network of the architecture of `like`, or else of the settings."""
        from azero.net.networks import weights_of

        net = (like and like.about.network) or self.settings.net
        learner = self._learner_of(like)
        if searcher_of(learner) is NetworkAgent:
            learner = DEFAULT_LEARNER
        key = game, learner + net.model_dump_json()
        if key not in self._fresh:
            seed = derive_seed(self.settings.seed, "untrained")
            boards = [str(game.board)]
            network = searcher_of(learner).new_network(net, game, seed)
            about = Description(learner=learner, game=self.game, boards=boards, network=net)
            self._fresh[key] = Checkpoint(about, weights_of(network))
        return self._fresh[key]

    def _learner_of(self, checkpoint: Checkpoint | None) -> str:
        return checkpoint.about.learner if checkpoint else self.settings.learner or ""


def speaks(spec: Spec, game: Game) -> bool:
    """Tell whether an outside program's protocol can carry a game."""
    if spec.protocol == "engine":
        return speaks_gomocup(game)
    return speaks_uci(game) == (spec.protocol == "uci")


def searcher_of(learner: str) -> type[NetworkAgent]:
    """Return the class that searches with a learner's networks."""
    if learner not in LEARNERS:
        return NetworkAgent
    return pkgutil.resolve_name(pkgutil.resolve_name(LEARNERS[learner]).searcher)
