"""The learned model that MuZero's search walks, and the player that searches in it."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from torch import nn

from azero.agents.network import NetworkAgent
from azero.agents.settings import describe_search
from azero.base.arrays import Array, Rng, softmax
from azero.base.errors import InputError
from azero.games.game import Game
from azero.games.positions import pick
from azero.inference.evaluator import NetworkEvaluator, Outputs, Program, Run
from azero.inference.load import exact_runtime, load_program
from azero.inference.settings import CPU_RUNTIMES, Runtime
from azero.learners.muzero.network import Imagination, MuZeroNet, action_planes, new_network
from azero.learners.muzero.settings import require_playable
from azero.net.checkpoint import Checkpoint
from azero.net.networks import load_weights, weights_of
from azero.net.settings import NetConfig
from azero.search.model import CHANCE, Expansion, Model
from azero.search.search import Search
from azero.search.settings import SearchConfig, SearchRules

_Build = Callable[[NetConfig, Game], nn.Module]


class MuZeroEvaluator(NetworkEvaluator):
    """As an Evaluator it judges real positions. `represent` and `imagine` tell all outputs."""

    def __init__(
        self, checkpoint: Checkpoint, game: Game, device: str, runtime: Runtime | None = None
    ) -> None:
        super().__init__(checkpoint, game, device)
        self.device = device
        runtime = runtime or exact_runtime(self.config, device)
        self.runtime = "torch" if device != "cpu" and runtime in CPU_RUNTIMES else runtime
        network = _representing(self.config, game).eval()
        load_weights(network, checkpoint.weights)
        planes = game.encode_batch(game.start_batch(1), self.config.features)
        self.shape = self.config.channels, *planes.shape[2:]
        """Of a hidden state."""
        names = ["logits", "value", *["others"] * game.other_values, "hidden"]
        moved = self._with_moves(np.zeros((1, *self.shape), np.float32), np.zeros(1, np.int64))
        self._first = self._runner(network, _representing, planes.shape[1:], names)
        imagined = [*names, "again", "rewards"]
        self._next = self._runner(Imagination(network), _imagining, moved.shape[1:], imagined)

    def forward(self, planes: Array) -> Outputs:
        return self._first(planes)

    def represent(self, states: Array) -> Outputs:
        """Look at real positions."""
        return self._timed(self._first, self.game.encode_batch(states, self.config.features))

    def imagine(self, hidden: Array, actions: Array) -> Outputs:
        return self._timed(self._next, self._with_moves(hidden, actions))

    def foreseen_count(self, states: Array) -> None:
        return None

    def _with_moves(self, hidden: Array, actions: Array) -> Array:
        """In 16 bits, a hidden state is never converted on its way through the tree."""
        moves = action_planes(self.game, [*self.shape[1:]], actions)
        return np.concatenate([hidden, moves], 1, dtype=np.float32 if self.exact else np.float16)

    def _timed(self, run: Run, planes: Array) -> Outputs:
        began = time.perf_counter_ns()
        parts = [run(planes[row : row + self._chunk]) for row in range(0, len(planes), self._chunk)]
        self.evaluations += len(planes)
        self.nanoseconds += time.perf_counter_ns() - began
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _runner(
        self, module: nn.Module, build: _Build, shape: tuple[int, ...], names: list[str]
    ) -> Run:
        """`build` makes another such module, as a runtime may need its own."""
        built = partial(build, self.config, self.game)
        kind = f"{build.__name__} {self.kind} in {self.runtime}"
        program = Program(kind, built, weights_of(module), names)
        return load_program(program, shape, self.game, self.device, self.runtime)


def _representing(config: NetConfig, game: Game) -> MuZeroNet:
    return new_network(config, game, seed=0)


def _imagining(config: NetConfig, game: Game) -> nn.Module:
    return Imagination(_representing(config, game))


class LearnedModel(Model):
    """A state is a hidden one, flattened, and then its mover. Below a root, any move is on offer.

    No game ever ends there: after the end, a duel's value stays, and rewards stop.
    """

    def __init__(self, evaluator: MuZeroEvaluator) -> None:
        self.evaluator, self.game = evaluator, evaluator.game
        self.actions, self.seats = self.game.actions, self.game.seats
        self.rewarding = self.game.has_returns
        self.normalised = self.seats == 1
        self.node_bytes = 2 * math.prod(evaluator.shape)

    def root(self, states: Array) -> Expansion:
        movers, actions, _ = self.game.listing(states)
        roots = self._describe(self.evaluator.represent(states), movers)
        dice = self.game.by_chance(states)
        roots.logits[dice] = np.log(self.game.odds_batch(states[dice]) + 1e-30)
        roots.mover[dice] = CHANCE
        logits = np.take_along_axis(roots.logits, actions, axis=1)
        return roots._replace(actions=actions, logits=logits, exact=dice)

    def step(self, states: Array, actions: Array) -> Expansion:
        hidden = states[:, :-1].reshape(len(states), *self.evaluator.shape)
        outputs = self.evaluator.imagine(hidden, actions)
        movers = states[:, -1].astype(np.int8)
        expansion = self._describe(outputs, (movers + (outputs["again"] < 0)) % self.seats)
        if not self.rewarding:
            return expansion
        return expansion._replace(rewards=self._by_seat(outputs["rewards"], movers))

    def roll(self, roots: Expansion, rng: Rng) -> Expansion:
        """Only games for one have dice. The model skips them, so such a root is not searched."""
        dice = roots.mover == CHANCE
        actions = roots.actions.copy()
        columns = pick(softmax(roots.logits[dice], actions[dice] >= 0), rng)
        actions[dice] = -1
        actions[dice, 0] = roots.actions[dice][np.arange(len(columns)), columns]
        return roots._replace(mover=np.maximum(roots.mover, 0), actions=actions)

    def _describe(self, outputs: Outputs, movers: Array) -> Expansion:
        count = len(movers)
        value = outputs["value"][:, None]
        from_mover = np.hstack([value, outputs.get("others", -value)])[:, : self.seats]
        hidden = outputs["hidden"].reshape(count, -1)
        return Expansion(
            states=np.concatenate([hidden, movers[:, None]], axis=1, dtype=np.float16),
            mover=movers.astype(np.int8),
            actions=np.tile(np.arange(self.actions, dtype=np.int32), (count, 1)),
            logits=outputs["logits"],
            values=self._by_seat(from_mover, movers),
            rewards=np.zeros((count, self.seats), np.float32),
            exact=np.zeros(count, np.bool_),
        )

    @staticmethod
    def _by_seat(from_mover: Array, movers: Array) -> Array:
        return np.where(movers[:, None] == 0, from_mover, from_mover[:, ::-1])


_WITHOUT_RULES = {"solver": False, "forced_moves": False, "score_weight": 0.0}


class MuZeroAgent(NetworkAgent):
    """Searches in its learned model, whatever aids the settings ask for."""

    new_network = staticmethod(new_network)

    @staticmethod
    def describe(rules: SearchRules, simulations: int, game: Game) -> str:
        words = describe_search(rules.changed(**_WITHOUT_RULES), simulations, game)
        return f"{words}, in a learned model" if simulations else words

    def make_search(
        self, game: Game, config: SearchConfig, quantise: bool
    ) -> tuple[Search, NetworkEvaluator]:
        require_playable(game)
        if self.rules.quantise or self.rules.threads > 1:
            raise InputError(
                "a MuZero player cannot use search.quantise or search.threads. Leave them out, or "
                "give them to the other players alone, as in go9:800:threads=2"
            )
        evaluator = MuZeroEvaluator(self.checkpoint, game, self.device)
        return Search(LearnedModel(evaluator), config.changed(**_WITHOUT_RULES)), evaluator
