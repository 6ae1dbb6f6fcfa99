"""The settings of the AlphaZero learner."""

import math
import statistics
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from azero.base.errors import InputError
from azero.base.settings import Auto, Follows, NoEffect, Pluggable, Settings, Texts, Trait
from azero.games.abilities import Environment, simulator_of
from azero.games.board import largest_board
from azero.games.cost import cost_of
from azero.games.game import Game
from azero.inference.load import fastest_runtime
from azero.inference.settings import ComputeSettings, Runtime, RuntimeSettings
from azero.learners.alphazero import sizes
from azero.learners.alphazero.scaling import Depth, Size, depth_for, ends_early, follows, size_for
from azero.learners.kind import LearnerKind, LearnerSettings
from azero.learners.schedule import DecaySettings
from azero.net.settings import NO_COUNT, LossConfig, NetConfig, if_counted
from azero.search.settings import MAX_SIMULATIONS, PlayRules, SearchConfig, rule_class

_SCORE_WEIGHT = 0.5
_DUEL_C_SCALE = 1.6
_LONG_GAME, _LONG_LAMBDA = 80, 0.95
_SHORT_EPISODE, _LUCKY_LAMBDA = 20, 0.7
_OPENING_SHARE, _LONGEST_OPENING = 0.2, 12
_MATERIAL_SHARE = 0.03
_ENDGAMES = 0.35
_SEGMENT = 32
_DETOURS = 0.3


def _c_scale(run: Any, games: Sequence[Game]) -> float:
    return _DUEL_C_SCALE if games[0].is_duel else float(run.search.c_scale)


def _td_lambda(run: Any, games: Sequence[Game]) -> float:
    game = games[0]
    plies = max(cost_of(each).plies for each in games)
    if game.is_duel and plies >= _LONG_GAME:
        return _LONG_LAMBDA
    if isinstance(game, Environment) and game.is_random and plies < _SHORT_EPISODE:
        return _LUCKY_LAMBDA
    return float(run.selfplay.td_lambda)


def _material_share(run: Any, games: Sequence[Game]) -> float | None:
    return _MATERIAL_SHARE if games[0].has_material and games[0].is_duel else None


def _endgames(run: Any, games: Sequence[Game]) -> float | None:
    return _ENDGAMES if games[0].has_endgames else None


def _segment(run: Any, games: Sequence[Game]) -> int:
    """A user's targets may count on seeing a game's end."""
    own_heads = set(run.net.classes) - {run.net.target}
    return _SEGMENT if games[0].seats == 1 and not (run.targets.target or own_heads) else 0


def _detours(run: Any, games: Sequence[Game]) -> float | None:
    """A user's SelfPlay chooses its moves itself."""
    return _DETOURS if isinstance(games[0], Environment) and not run.selfplay.target else None


def _opening_plies(run: Any, games: Sequence[Game]) -> int:
    if games[0].has_random_start:
        return 0
    plies = min(cost_of(game).plies for game in games)
    return max(
        int(run.selfplay.opening_plies), min(round(_OPENING_SHARE * plies), _LONGEST_OPENING)
    )


def _batch_size(run: Any, games: Sequence[Game]) -> int:
    size: int = run.size_for(games).batch_size
    return min(size, int(run.trainer.max_batch_size or size))


def _candidates(run: Any, games: Sequence[Game]) -> int:
    simulations = statistics.mean(run.schedule.simulations or [run.search.simulations])
    return min(max(run.search.candidates, round(simulations / 2)), SearchConfig().candidates)


def _rising_simulations(run: Any, games: Sequence[Game]) -> list[int]:
    """A schedule suits a run that starts from nothing, and that will use up its budget."""
    if run.init_from or ends_early(run, games) or run.selfplay.target or not games[0].is_duel:
        return []
    return list(run.depth_for(games).schedule)


def _in_selfplay(condition: str, holds: Any) -> NoEffect:
    """Return a mark that holds only with the built-in SelfPlay. A user's may read any key."""
    return NoEffect(condition, lambda run: not run.selfplay.target and holds(run))


def _beside_schedule(key: str) -> NoEffect:
    return _in_selfplay(f"beside schedule.{key}", lambda run: getattr(run.schedule, key))


def _rule_draws_moves(run: Any) -> bool:
    has_temperature = run.schedule.temperature or run.selfplay.temperature is not None
    return not (has_temperature or run.search.target) and rule_class(run.search.name).draws_moves


_RULE_DRAWS = _in_selfplay(
    "under search={0.search.name} without selfplay.temperature", _rule_draws_moves
)
_GREEDY = _in_selfplay(
    "with selfplay.temperature=0",
    lambda run: run.selfplay.temperature == 0 and not run.schedule.temperature,
)
_NO_SAMPLED_PLIES = _in_selfplay(
    "with search.sample_plies=0", lambda run: not run.search.sample_plies
)
_NO_RESIGNING = _in_selfplay(
    "without selfplay.resign_below", lambda run: run.selfplay.resign_below is None
)
_NO_BLUNDERS = NoEffect(
    "without selfplay.blunder_games", lambda run: not run.selfplay.blunder_games
)
_NO_FORCED_WEIGHT = NoEffect(
    "with search.forced_moves=false", lambda run: not run.search.forced_moves
)
_NO_MORE_JOBS = NoEffect(
    "above selfplay.jobs={0.selfplay.jobs}",
    lambda run: (run.selfplay.first_jobs or 0) > (run.selfplay.jobs or math.inf),
)
_NOTHING_GROWS = NoEffect(
    "in a run that starts with all its jobs and games",
    lambda run: not (run.selfplay.first_jobs or run.selfplay.first_games),
)
_ONE_BOARD = NoEffect("on one board", lambda run: len(run.boards) == 1)
_SCHEDULED_RATE = NoEffect("beside schedule.lr", lambda run: run.schedule.lr)
_SCHEDULED_DECAY = NoEffect("beside schedule.lr", lambda run: run.schedule.lr, ("decay_from",))
_NO_SYMMETRIES = NoEffect("with trainer.symmetries=false", lambda run: not run.trainer.symmetries)
_NO_RECORDS = NoEffect("without warmup.records", lambda run: not run.warmup.records)
_UNTRAINED_COUNT = NoEffect(
    "while loss.ownership_weight and loss.score_weight are 0",
    lambda run: run.loss.ownership_weight == run.loss.score_weight == 0,
)


_Games = Auto[Annotated[int, Field(ge=1, le=16_384)]]


class SelfPlaySearch(SearchConfig):
    """Gumbel search improves a policy even with few simulations, and those buy more games."""

    simulations: Annotated[int, _beside_schedule("simulations"), follows("simulations")] = Field(
        default=8, ge=1, le=MAX_SIMULATIONS
    )
    """Simulations per move. Unless you set it, longer runs get more, and most follow
    schedule.simulations in its place."""
    candidates: Annotated[int, Follows("the simulations", _candidates, late=True)] = Field(
        default=4, ge=1, le=10_000
    )
    """Gumbel: the root moves that enter sequential halving.
    Unless you set it, it rises to half of the simulations, but not beyond 8."""
    c_scale: Annotated[float, Follows("the game", _c_scale)] = Field(default=0.3, gt=0, le=100)
    """Gumbel: how much a move's value counts beside its prior. c_visit has the formula.
    Unless you set it, it is 1.6 in a game for two without dice or points."""
    score_weight: Annotated[Auto[float], NO_COUNT, _UNTRAINED_COUNT, if_counted(_SCORE_WEIGHT)] = (
        Field(default=None, ge=0, le=1)
    )
    """In a game with a final count, such as Go, search also prefers a larger lead. This is the
    lead's share of a value. auto: 0.5."""
    sample_plies: Annotated[int, _GREEDY, _RULE_DRAWS] = Field(default=12, ge=0)
    """Up to this ply, self-play draws its moves from the policy. See selfplay.temperature."""


class SelfPlayConfig(RuntimeSettings, Pluggable):
    """An iteration is `jobs` jobs. Each makes `moves` moves in each of its `games` games."""

    jobs: Annotated[Auto[int], Follows("the machine", sizes.default_jobs)] = Field(
        default=None, ge=1, le=4096
    )
    """Self-play is split into so many jobs, and each plays one board. auto: one for each core but
    at least 2, and twice as many with CUDA or over 4 cores."""
    lag: Annotated[int, Follows("the budget", sizes.default_lag)] = Field(default=1, ge=1, le=16)
    """The games of iteration n use the weights of iteration n - lag, so that self-play, training
    and judging need not wait for each other. Unless you set it, it is 1 for every 15 seconds, 25
    iterations or 250,000 evaluations of the budget, and at most 4, or 2 in a game for one."""
    first_jobs: Annotated[
        Auto[int], _NO_MORE_JOBS, Follows("the machine", sizes.default_first_jobs, late=True)
    ] = Field(default=None, ge=1, le=4096)
    """The jobs that a run starts with. auto: as many as can share the games that two cores end
    with. If you set selfplay.games, a run starts with all jobs."""
    first_games: Annotated[_Games, Follows("the budget", sizes.default_first_games, late=True)] = (
        None
    )
    """The games that a job starts with. auto: at most 32 on a CPU, and fewer in a short run of a
    long game. If you set selfplay.games, it starts with all of them."""
    games: Annotated[_Games, Follows("the machine", sizes.default_games, late=True)] = None
    """The games that a job plays at once, which is the size of the network's batches. auto:
    selfplay.max_games, or fewer if the replay window could not hold four iterations."""
    growth: Annotated[
        float, _NOTHING_GROWS, Follows("the game", sizes.default_growth, late=True)
    ] = Field(default=0.05, gt=0, le=10)
    """Each iteration adds this share to the games in progress: first as more jobs, and then as more
    games in each. Unless you set it, it is under 0.01 in most games, and lowest in long ones."""
    max_games: _Games = None
    """The limit for selfplay.games=auto. auto: 128 on a CPU, and 256 on a GPU."""
    moves: Annotated[int, follows("moves")] = Field(default=8, ge=1, le=1000)
    """Moves per game and iteration. Unfinished games carry over to the next iteration."""
    opening_plies: Annotated[int, Follows("the game", _opening_plies)] = Field(
        default=6, ge=0, le=200
    )
    """Each game starts with up to this many random moves. Unless you set it, it is a fifth of a
    random game's length, but from 6 to 12, and 0 after a random start."""
    segment: Annotated[int, Follows("the game", _segment)] = Field(default=0, ge=0, le=10_000)
    """A game for one teaches every so many steps, with its last search's value in place of its end.
    0: only once it has ended. Unless you set it, it is 32 there, but 0 beside your own targets."""
    blunder_games: float = Field(default=0.0, ge=0, le=1)
    """In this share of the games, one seat begins with the moves that the network likes least."""
    blunder_plies: Annotated[int, _NO_BLUNDERS] = Field(default=24, ge=1, le=10_000)
    """That seat plays properly from this ply on."""
    detours: Annotated[Auto[float], Follows("the game", _detours)] = Field(default=None, ge=0, le=1)
    """In a game for one, about this share of the first steps repeats a random action for a while.
    It falls to 0 by the run's end. auto: 0.3 in an environment."""
    td_lambda: Annotated[float, Follows("the game", _td_lambda)] = Field(default=0.9, ge=0, le=1)
    """The value target: 1 is the game's outcome, 0 the search's value, between them TD(lambda).
    Unless you set it, it is 0.95 in a long duel, and 0.7 in short episodes with random steps."""
    material_share: Annotated[Auto[float], Follows("the game", _material_share)] = Field(
        default=None, ge=0, le=1
    )
    """In a game with material, the value target treats each move as if the game stopped there with
    this probability, and was scored by its material. auto: 0.03 there."""
    endgames: Annotated[Auto[float], Follows("the game", _endgames)] = Field(
        default=None, ge=0, le=1
    )
    """This share of the games starts from a random position with few pieces, and is played to its
    end. auto: 0.35 in a game that has such positions."""
    curriculum: Annotated[float, _ONE_BOARD] = Field(default=0.0, ge=0, lt=1)
    """Play the boards in turn, smallest first, and reach the largest at this share of the budget.
    0: play all boards all the time."""
    temperature: Annotated[Auto[float], _beside_schedule("temperature"), _NO_SAMPLED_PLIES] = Field(
        default=None, ge=0, le=100
    )
    """Up to ply search.sample_plies, draw the moves from the search's policy. A lower temperature
    favours its best moves more. auto: 1 under PUCT, and the rule's own move under Gumbel."""
    resign_below: Auto[float] = Field(default=None, ge=-1, le=0)
    """A player resigns when its search's value is below this, such as -0.9. auto: never."""
    resign_check: Annotated[float, _NO_RESIGNING] = Field(default=0.1, ge=0, le=1)
    """This share of games is played out although a player would resign, to count how often
    resigning is wrong."""

    def jobs_in(self, iteration: int) -> int:
        """Return how many jobs play in an iteration, which counts from 1."""
        jobs = self.jobs or 1
        return min(jobs, int((self.first_jobs or jobs) * self._grown(iteration)))

    def games_in(self, iteration: int) -> int:
        """Return how many games each of them plays at once."""
        jobs, games = self.jobs or 1, self.games or 1
        grown = self._grown(iteration) * min(1, (self.first_jobs or jobs) / jobs)
        return min(games, int((self.first_games or games) * max(1, grown)))

    def _grown(self, iteration: int) -> float:
        return math.exp(min(30, (iteration - 1) * math.log1p(self.growth)))


class TargetsConfig(Pluggable):
    """What the network learns from a finished game: the search's policy, and a value."""


class ReplayConfig(Pluggable):
    """The window of samples that training draws from."""

    start: int = Field(default=2000, ge=1)
    """Training draws from a window of the newest samples. It starts with this size, and always
    holds the whole last iteration."""
    growth: Annotated[float, follows("growth")] = Field(default=0.04, ge=0, le=1)
    """The window grows by this share of all the samples that were played. Unless you set it, it
    is larger in longer runs."""
    capacity: Annotated[int, Follows("the game", sizes.default_capacity)] = Field(
        default=200_000, ge=1, le=10**8
    )
    """The window's upper bound, in memory and on disk. Unless you set it, it is lowered so that
    the window's states fit in 320 MB."""
    by_position: bool = False
    """Draw each position of the window equally often, however many samples it has there.
    In a small game, the rare positions are otherwise learned last."""
    forced_weight: Annotated[float, _NO_FORCED_WEIGHT] = Field(default=1.0, gt=0, le=1000)
    """Draw a position so many times as often if forced moves rule out one of its legal moves. It
    is for games in which that is rare, such as Othello."""


class TrainerConfig(ComputeSettings, DecaySettings):
    """How samples become gradient steps."""

    batch_size: Annotated[int, Follows("the budget", _batch_size)] = Field(
        default=128, ge=1, le=65_536
    )
    """Samples per step, all from one board. Unless you set it, longer runs get more."""
    max_batch_size: Annotated[
        Auto[int], Follows("the machine", sizes.default_max_batch_size, unless="trainer.batch_size")
    ] = Field(default=None, ge=1, le=65_536)
    """The batch doubles, up to this size, whenever the games in progress have doubled beyond those
    of two cores. auto: four times trainer.batch_size with a GPU or over 4 jobs, unless you set
    that."""
    processes: Annotated[
        Auto[int],
        Trait.FREE,
        Follows("the machine", sizes.default_trainers, unless="trainer.threads"),
    ] = Field(default=None, ge=1, le=64)
    """The processes that share each batch. With CUDA each takes a GPU. auto: up to a third of
    the cores on a CPU, if the network is built in and large enough, and you leave trainer.threads
    alone. Otherwise 1."""
    threads: Annotated[
        Auto[int], Trait.FREE, Follows("the machine", sizes.default_trainer_threads, late=True)
    ] = Field(default=None, ge=1, le=1024)
    """The CPU threads of each of those. auto: on a CPU they share a third of the cores."""
    reuse: Annotated[float, follows("reuse")] = Field(default=1.25, gt=0, le=1000)
    """How often a sample is drawn, on average. Unless you set it, it is higher in longer runs."""
    symmetries: bool = True
    """Turn and flip each sample at random."""
    tie_weights: Annotated[bool, _NO_SYMMETRIES] = True
    """Build the game's turns and flips into the built-in network, by keeping some of its weights
    equal. It then learns faster."""
    average: Annotated[int, follows("average")] = Field(default=32, ge=0)
    """The player is a moving average of the weights over about this many steps. 0: the last.
    Unless you set it, it is higher in longer runs."""
    max_grad_norm: float = Field(default=5.0, gt=0)
    """Longer gradients are scaled down to this norm."""

    @property
    def ties_weights(self) -> bool:
        return self.symmetries and self.tie_weights


class OptimizerConfig(Pluggable):
    """Muon, AdamW, or any torch optimizer."""

    name: Annotated[
        Literal["adamw", "muon"],
        BeforeValidator(lambda name: "muon" if name in (None, "auto") else name),
        NoEffect("beside optimizer._target_", lambda run: run.optimizer.target),
    ] = "muon"
    """muon or adamw. A step of Muon costs a little more, but the network learns more from it."""
    lr: Annotated[float, _SCHEDULED_RATE, follows("lr")] = Field(default=5e-3, gt=0)
    """The learning rate, before its decay. Unless you set it, it is lower in long runs."""
    weight_decay: Annotated[float, Trait.OFFERED] = Field(default=0.05, ge=0)
    """The optimizer's weight decay."""


class ScheduleConfig(Settings):
    """Values that are spread evenly over the budget, and joined by straight lines."""

    simulations: Annotated[
        list[Annotated[int, Field(ge=1, le=MAX_SIMULATIONS)]],
        Follows("the budget", _rising_simulations, unless="search.simulations"),
    ] = Field(default=[])
    """Change search.simulations during the run. [8,32] goes from 8 at the start to 32 at the end.
    Unless you set either key, they rise in most runs of a game for two."""
    temperature: Annotated[list[Annotated[float, Field(ge=0, le=100)]], _NO_SAMPLED_PLIES] = Field(
        default=[]
    )
    """Change selfplay.temperature during the run, as in [1,1,0.25]."""
    lr: list[Annotated[float, Field(ge=0)]] = Field(default=[])
    """Set the learning rate over the run, as in [0.004,0.0004]. It replaces optimizer.lr and its
    decay."""


class WarmupConfig(Settings):
    """Supervised learning from game records. It takes the run's first iteration."""

    records: Texts = Field(default=[])
    """Files of finished games to learn from before self-play, such as an arena's games.jsonl."""
    epochs: Annotated[float, _NO_RECORDS] = Field(default=4.0, gt=0, le=1000)
    """How often each of their positions is drawn, on average."""


class AlphaZeroSettings(LearnerSettings):
    """The groups of keys that AlphaZero reads."""

    search: SelfPlaySearch = SelfPlaySearch()
    selfplay: SelfPlayConfig = SelfPlayConfig()
    targets: TargetsConfig = TargetsConfig()
    replay: ReplayConfig = ReplayConfig()
    trainer: Annotated[TrainerConfig, _SCHEDULED_DECAY] = TrainerConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    loss: LossConfig = LossConfig()
    schedule: ScheduleConfig = ScheduleConfig()
    warmup: WarmupConfig = WarmupConfig()

    @property
    def boards_at_once(self) -> int:
        """The boards that one iteration plays on."""
        return 1 if self.selfplay.curriculum else len(self.boards)

    def batch_size_in(self, iteration: int) -> int:
        games = self.selfplay.jobs_in(iteration) * self.selfplay.games_in(iteration)
        return sizes.batch_size_for(games, self)

    def tower_for(self, games: Sequence[Game]) -> NetConfig:
        size = self.size_for(games)
        return NetConfig(blocks=size.blocks, channels=size.channels)

    def size_for(self, games: Sequence[Game]) -> Size:
        return size_for(self, games)

    def depth_for(self, games: Sequence[Game]) -> Depth:
        return depth_for(self, games)

    def runtime_for(self, games: Sequence[Game]) -> Runtime:
        """Return the default of `selfplay.evaluator`."""
        return fastest_runtime(self.net, self.device, games)

    def check(self, games: Sequence[Game]) -> None:
        game = games[0]
        if game.has_returns and self.selfplay.resign_below is not None:
            raise InputError("nobody resigns in a game for points. Drop selfplay.resign_below.")
        if self.selfplay.segment and game.seats > 1:
            raise InputError("only a game for one is learned in segments. Drop selfplay.segment.")
        if self.selfplay.detours and game.seats > 1:
            raise InputError("only a game for one takes detours. Drop selfplay.detours.")
        if self.net.learn_scale and not game.has_returns:
            raise InputError(f"{game.name} is not played for points. Leave net.learn_scale out.")
        if not self.learns_model:
            simulator_of(game)
        if self.selfplay.blunder_games and not game.is_duel:
            raise InputError(
                "blunders need a game for two without dice or points. Drop selfplay.blunder_games."
            )
        if self.selfplay.material_share and not (game.has_material and game.is_duel):
            raise InputError(f"{game.name} is no duel with material. Drop selfplay.material_share.")
        if self.net.material and not game.has_material:
            raise InputError(f"{game.name} has no material. Leave net.material out.")
        if self.selfplay.endgames and not game.has_endgames:
            raise InputError(f"{game.name} has no endgames to start from. Drop selfplay.endgames.")
        if self.net.footprints and not game.flat_head:
            raise InputError(f"the actions of {game.name} are cells. Leave net.footprints out.")
        if self.net.value_norm and (game.has_items or not game.flat_head):
            raise InputError(f"{game.name} gets no dense heads. Leave net.value_norm out.")
        if self.net.final_count and not game.can_be_counted:
            raise InputError(f"{game.name} has no final count. Leave net.final_count out.")
        trainer = self.trainer
        if (trainer.max_batch_size or math.inf) < trainer.batch_size:
            raise InputError(
                f"trainer.max_batch_size={trainer.max_batch_size} is below "
                f"trainer.batch_size={trainer.batch_size}. Raise it, or leave it out."
            )
        if self.selfplay.jobs and self.selfplay.jobs < self.boards_at_once:
            raise InputError(
                f"selfplay.jobs={self.selfplay.jobs} is too few: each of {len(games)} boards "
                "needs one."
            )

    def judging_search(self) -> PlayRules:
        aids = {"solver", "forced_moves", "rules_of_thumb", "score_weight"}
        return super().judging_search().changed(**self.search.model_dump(include=aids))

    def judged_boards(self) -> list[str]:
        return [largest_board(self.boards)] if self.selfplay.curriculum else self.boards


KIND = LearnerKind(
    learner="azero.learners.alphazero.learner:AlphaZero",
    settings=AlphaZeroSettings,
    head_start="azero.learners.alphazero.selfplay.jobs:head_start",
)
