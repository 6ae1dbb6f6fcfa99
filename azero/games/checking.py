"""`check_game`: play random games, and explain each promise of the Game contract that breaks."""

import contextlib
import copy
import math
import numbers
import re
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from azero.base.arrays import Array, Rng, stream
from azero.base.errors import InputError, clip, suggest
from azero.base.plugins import blame
from azero.base.user_code import unused_methods
from azero.games.game import Game, ScoredBatchGame, ScoredGame
from azero.games.hints import Count, Symmetry
from azero.games.listing import Listing
from azero.games.random_start import RandomStart
from azero.games.rules import FAR_BEYOND, MAX_ACTIONS, MAX_PLIES, MAX_SEATS, RESULTS_PROMISE, Survey

MISMATCH = (
    "encode() and the actions disagree: for the second player, one is turned or flipped and the "
    "other is not. An action's cell must be where encode() shows that cell"
)
_TURNS = (np.flipud, np.fliplr, np.flip, np.transpose, lambda grid: np.flip(grid).T)
_LEAST_POSITIONS = 20


class Views:
    """Looks for a plane that marks where moves start, such as that of the mover's pieces.

    If one does so for the first player, but for the second only once it is turned, they mismatch.
    """

    def __init__(self, game: Game) -> None:
        self._game = game
        self._planes: tuple[list[Array], list[Array]] = [], []
        self._starts: tuple[list[Array], list[Array]] = [], []

    def add(self, state: Array, planes: Array, legal: Array) -> None:
        """Note what the network sees of a position, and the cells that have moves."""
        seat = self._game.to_move(state)
        if self._game.seats == 2 and self._game.action_planes and len(self._planes[seat]) < 500:
            on_cells = legal[: self._game.action_planes * self._game.board.cells]
            self._planes[seat].append(planes != 0)
            self._starts[seat].append(on_cells.reshape(-1, *planes.shape[1:]).max(axis=0))

    @property
    def mismatch(self) -> bool:
        """Whether the positions so far show the fault."""
        if min(map(len, self._planes)) < _LEAST_POSITIONS:
            return False
        first, second = self._starts
        if not self._marked(0, first) or self._marked(1, second):
            return False
        turned = ([turn(starts) for starts in second] for turn in _TURNS)
        fitting = (starts for starts in turned if starts[0].shape == second[0].shape)
        return any(self._marked(1, starts) for starts in fitting)

    def _marked(self, seat: int, starts: list[Array]) -> bool:
        """Tell whether a plane that varies, or the lack of them all, is on wherever moves start."""
        planes = np.stack(self._planes[seat])
        uneven = (planes.any(axis=(2, 3)) & ~planes.all(axis=(2, 3))).any(axis=0)
        varying = planes[:, uneven & (planes != planes[0]).any(axis=(0, 2, 3))]
        if not varying.shape[1]:
            return False
        marks = np.concatenate([varying, ~varying.any(axis=1, keepdims=True)], axis=1)
        return bool((marks | ~np.stack(starts)[:, None]).all(axis=(0, 2, 3)).any())


_BATCH = 8
"""So many last moves of each game are also played as one batch."""


_ROW = "a one-dimensional array of integers or finite floats"


def _is_row(row: Any) -> bool:
    is_array = isinstance(row, np.ndarray) and row.ndim == 1 and row.dtype.kind in "iuf"
    return is_array and bool(np.isfinite(row).all())


class CannotGoOnError(Exception):
    """The problem just noted makes further play pointless."""


class Checker:
    """Plays a game, and notes each promise that it breaks."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.problems: dict[str, str] = {}
        """The first breach of each promise."""
        self.moves: list[str] = []
        self.played = 0
        """The moves of all games so far."""
        self.ended = False
        """Whether the rules have ended any of them."""
        self.planes: tuple[int, ...] | None = None
        self.views = Views(game)

    def expect(self, kept: Any, promise: str, fatal: bool = False) -> bool:
        """Note a broken promise, with the moves that lead to it."""
        if not kept:
            shown = clip(" ".join(self.moves), 300)
            self.problems.setdefault(promise, f"{promise} (position: {shown or '-'})")
            if fatal:
                raise CannotGoOnError
        return bool(kept)

    def call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of the game on copies, and see that it neither fails nor changes them."""
        name = method.__name__
        given = [a.copy() if isinstance(a, np.ndarray) else a for a in arguments]
        try:
            answer = method(*given)
        except Exception as error:
            self.expect(False, f"{name}() raised {blame(error)}", fatal=True)
        pairs = zip(given, arguments, strict=True)
        unchanged = all(a is b or np.array_equal(a, b) for a, b in pairs)
        self.expect(unchanged, f"{name}() changes its input; it must work on state.copy()")
        return answer

    def play(self, rng: Rng) -> None:
        """Play one game, and check every state on the way."""
        game = self.game
        self.moves = []
        state = self._random_start(game, rng) if isinstance(game, RandomStart) else self._start()
        self.expect(self._result(state) is None, "the game is over at the start", fatal=True)
        symmetries = self._symmetries(state)
        last_steps = deque[tuple[Array, int, Array]](maxlen=_BATCH)
        while self._result(state) is None and len(self.moves) < game.drawn_after:
            legal = self._legal(state)
            odds = self._odds(state, legal)
            action = int(rng.choice(np.flatnonzero(legal), p=odds))
            after = self._step(state, action)
            self._result(after)
            self._check_inputs(state, legal)
            self._check_batches(state, legal, action, after)
            last_steps.append((state, action, after))
            for index, symmetry in enumerate(symmetries):
                self._check_symmetry(index, symmetry, state, action, after)
            self.moves.append(str(self.call(game.move_name_in, state, action)))
            state = after
            self.played += 1
        self._check_rows_apart(last_steps)
        self.ended |= self._result(state) is not None
        remedy = "End it in result(), or set drawn_after"
        endless = f"the game never ends in {MAX_PLIES} moves. {remedy}"
        self.expect(self.ended or game.drawn_after < MAX_PLIES, endless, fatal=True)

    def check_sizes(self) -> None:
        game = self.game
        self.expect(game.seats in range(1, MAX_SEATS + 1), f"seats must be 1 to {MAX_SEATS}", True)
        duel = "a game for other than two seats must derive from azero.ScoredGame"
        self.expect(game.seats == 2 or game.has_returns, duel, fatal=True)
        self.expect(game.return_scale > 0, "return_scale must be above 0", fatal=True)
        factor = game.discount_factor
        proper = isinstance(factor, numbers.Real) and 0 < float(factor) <= 1
        self.expect(proper, "discount_factor must be above 0, and at most 1", fatal=True)
        self.expect(factor == 1 or game.has_returns, "only a ScoredGame has a discount_factor")
        limited = game.drawn_after in range(1, MAX_PLIES + 1)
        self.expect(limited, f"drawn_after must be a count of 1 to {MAX_PLIES}", fatal=True)
        if game.has_chance:
            self.expect(type(game).odds is not Game.odds, "has_chance needs odds()", fatal=True)
        if game.has_chance and type(game).odds is ScoredBatchGame.odds:
            kind = type(game)
            inherited = kind.by_chance is Game.by_chance or kind.odds_batch is Game.odds_batch
            self.expect(not inherited, "has_chance needs by_chance() and odds_batch()", fatal=True)
        counts = self.game.action_planes, self.game.extra_actions
        whole = all(isinstance(count, int | np.integer) and count >= 0 for count in counts)
        limit = f"1 to {MAX_ACTIONS} actions"
        wanted = f"action_planes and extra_actions must be counts that give {limit}"
        self.expect(whole and 1 <= self.game.actions <= MAX_ACTIONS, wanted, fatal=True)

    def doubts(self) -> list[str]:
        """List what is likely a mistake, but does not keep the game from being played."""
        kind = type(self.game)
        doubts = []
        if self.views.mismatch and not self.game.flat_head:
            doubts.append(MISMATCH)
        has_odds = kind.odds not in (Game.odds, ScoredBatchGame.odds)
        rolls = has_odds and kind.by_chance is Game.by_chance
        if rolls and not self.game.has_chance:
            doubts.append("odds() is never asked, so players choose their rolls; set has_chance")
        for name in unused_methods(kind, Game):
            if hint := suggest(name, dir(ScoredGame)):
                doubts.append(
                    f"azero never calls {name}().{hint} If it is a helper, call it _{name}"
                )
        return doubts

    def _start(self) -> Array:
        state = self.call(self.game.start)
        self.expect(_is_row(state), f"start() must return {_ROW}", fatal=True)
        same = np.array_equal(state, self.call(self.game.start))
        self.expect(same, "start() must not vary; to draw it, derive from azero.RandomStart")
        return state

    def _random_start(self, game: RandomStart, rng: Rng) -> Array:
        twin = copy.deepcopy(rng)
        instance = self.call(game.random_instance, rng)
        self.expect(_is_row(instance), f"random_instance() must return {_ROW}", fatal=True)
        same = np.array_equal(instance, self.call(game.random_instance, twin))
        self.expect(same, "random_instance() must take all its randomness from rng", fatal=True)
        state = self.call(game.start_of, instance)
        self.expect(_is_row(state), f"start_of() must return {_ROW}", fatal=True)
        example = self.call(game.start)
        alike = (state.shape, state.dtype) == (example.shape, example.dtype)
        alike &= len(instance) == game.instance_length
        self.expect(alike, "all instances must have one length, and all starts too", fatal=True)
        head = state[: len(instance)]
        begins = len(head) == len(instance) and np.allclose(head, instance, rtol=1e-3)
        self.expect(begins, "start_of() must return a state that begins with its instance", True)
        same = np.allclose(state, self.call(game.start_of, head), atol=1e-6)
        self.expect(same, "start_of() must give the same state every time")
        return state

    def _result(self, state: Array) -> Any:
        game = self.game
        if isinstance(game, ScoredGame):
            returns = np.asarray(self.call(game.returns, state))
            finite = returns.dtype.kind in "biuf" and np.isfinite(returns).all()
            wanted = f"returns() must list a finite number for each seat, and seats is {game.seats}"
            self.expect(finite and returns.shape == (game.seats,), wanted, fatal=True)
            within = (abs(returns) <= FAR_BEYOND * game.return_scale).all()
            wanted = "a return is far beyond return_scale; leave that out, and a run finds it"
            self.expect(within or game.return_scale == 1, wanted)
        player, result = self.call(game.to_move, state), self.call(game.result, state)
        seats = " or ".join(map(str, range(game.seats)))
        seated = np.ndim(player) == 0 and player in range(game.seats)
        self.expect(seated, f"to_move() must return {seats}", fatal=True)
        known = np.ndim(result) == 0 and result in (None, 1, 0, -1) and not isinstance(result, bool)
        self.expect(known, RESULTS_PROMISE, True)
        return result

    def _legal(self, state: Array) -> Array:
        legal = self.call(self.game.legal, state)
        actions = self.game.actions
        proper = isinstance(legal, np.ndarray) and legal.shape == (actions,) and legal.dtype == bool
        self.expect(proper, f"legal() must return a boolean array of length {actions}", fatal=True)
        stuck = "an open position has no legal move; result() must end the game, or add a pass"
        self.expect(legal.any(), stuck, fatal=True)
        return legal

    def _odds(self, state: Array, legal: Array) -> Array | None:
        """Return the odds of the legal moves, where the dice decide."""
        odds = self.call(self.game.odds, state) if self.game.has_chance else None
        told = self.call(self.game.by_chance, state[None])[0]
        self.expect(told == (odds is not None), "by_chance() disagrees with odds()")
        if odds is None:
            return None
        odds = np.asarray(odds, float)
        proper = odds.shape == legal.shape and (odds >= 0).all() and abs(odds.sum() - 1) < 1e-4
        wanted = f"odds() must give None, or {len(legal)} probabilities that sum to 1"
        self.expect(proper, wanted, fatal=True)
        same = np.array_equal(odds > 0, legal)
        self.expect(same, "where the dice decide, legal() must list what odds() allows", fatal=True)
        return odds[legal] / odds[legal].sum()

    def _step(self, state: Array, action: int) -> Array:
        after = self.call(self.game.step, state, action)
        is_array = isinstance(after, np.ndarray)
        alike = is_array and after.shape == state.shape and after.dtype == state.dtype
        self.expect(alike, "step() must return a state of the start's length and dtype", True)
        self.expect(_is_row(after), "step() must return finite numbers", fatal=True)
        same = np.array_equal(after, self.call(self.game.step, state, action))
        wanted = "step() must give the same state every time; for dice, set has_chance and odds()"
        self.expect(same, wanted, fatal=True)
        return after

    def _check_inputs(self, state: Array, legal: Array) -> None:
        """Check what the network and the user see of a state."""
        game, board = self.game, self.game.board
        planes = np.asarray(self.call(game.encode, state))
        self.planes = self.planes or planes.shape
        grid = planes.shape[1:] == (board.height, board.width)
        wanted = (
            f"encode() must always return one shape: [planes, {board.height}, {board.width}], "
            "or any if action_planes is 0"
        )
        if self.expect(planes.shape == self.planes and (grid or not game.action_planes), wanted):
            finite = planes.dtype.kind in "biuf" and np.isfinite(planes).all()
            self.expect(finite, "encode() must return finite numbers")
            if finite and grid:
                self.views.add(state, planes, legal)
        if game.has_items:
            is_set = planes.ndim >= 2 and planes.size == math.prod(planes.shape[-2:])
            fits = is_set and not game.action_planes and planes.shape[-2] <= game.extra_actions
            wanted = (
                "has_items needs action_planes = 0, an encode() of [items, features], and at least "
                f"as many extra_actions as items. They are {list(planes.shape)} and "
                f"{game.extra_actions}"
            )
            self.expect(fits, wanted)
        actions = np.flatnonzero(legal).tolist()
        if type(game).move_name_in is Game.move_name_in:
            names = [str(self.call(game.move_name, action)).lower() for action in actions]
            readable = all(re.fullmatch(r"[^\s,;]+", name) for name in names)
        else:
            names = [str(self.call(game.move_name_in, state, action)) for action in actions]
            readable = self.call(game.split_moves, " ".join(names)) == names
        self.expect(readable, "move_name() must not be empty or hold a space, comma or semicolon")
        self.expect(len(set(names)) == len(names), "move_name() gives two legal moves one name")

    def _check_batches(self, state: Array, legal: Array, action: int, after: Array) -> None:
        game = self.game
        states = state[None]
        stepped = self.call(game.step_batch, states, np.array([action]))
        alike = isinstance(stepped, np.ndarray) and stepped.dtype == after.dtype
        self.expect(alike, "step_batch() must return an array of the states' dtype", fatal=True)
        self.expect(np.array_equal(stepped, after[None]), "step_batch() disagrees with step()")
        pair = np.stack([state, after])
        survey, tactics = self._survey(game.survey, pair), self._survey(game.tactics, states)
        fields = zip(survey, self.call(Game.survey, game, pair), strict=True)
        agrees = all(np.array_equal(batched, plain, equal_nan=True) for batched, plain in fields)
        self.expect(agrees, "survey() disagrees with to_move(), legal() or result()")
        if type(game).listing is not Game.listing:
            self._check_listing(pair, survey)
        if type(game).encode_batch is not Game.encode_batch:
            planes = self.call(game.encode_batch, pair, False)
            floats = isinstance(planes, np.ndarray) and planes.dtype == np.float32
            wanted = "encode_batch() must return a float32 array, [B, planes, height, width]"
            self.expect(floats and planes.ndim == 4, wanted)
            agrees = np.array_equal(planes, Game.encode_batch(game, pair, False))
            self.expect(agrees, "encode_batch() disagrees with encode()")
        if game.has_returns:
            returns = self.call(game.returns_batch, pair)
            floats = isinstance(returns, np.ndarray) and returns.dtype == np.float32
            wanted = f"returns_batch() must return float32[B, {game.seats}]"
            self.expect(floats and returns.shape == (2, game.seats), wanted, fatal=True)
        score = self.call(game.heuristic, state)
        whole = isinstance(score, int | np.integer) and abs(int(score)) <= 10**6
        self.expect(whole, "heuristic() must return an integer within a million")
        agrees = not whole or self.call(game.heuristic_batch, states)[0] == score
        self.expect(agrees, "heuristic_batch() disagrees with heuristic()")
        if game.can_be_counted or game.has_final_count:
            count = self.call(game.final_count, pair)
            named = isinstance(count, Count)
            self.expect(named, "final_count() must return azero.Count(ownership, score)", True)
            shapes = [np.shape(part) for part in count]
            due = [(2, game.board.height, game.board.width), (2,)]
            self.expect(shapes == due, "final_count() must give [B, height, width] and [B]")
        for name, moves in (("tactics", tactics.moves), ("rule_moves", self._rule_moves(states))):
            offered = moves.any() and not (moves & ~legal).any()
            self.expect(offered, f"{name}() must offer at least one move, and only legal ones")

    def _check_listing(self, states: Array, survey: Survey) -> None:
        listing = self.call(self.game.listing, states)
        wanted = (
            "listing() must return azero.Listing(player, actions, result), "
            "with actions as int32[B, W], where W is at least 1"
        )
        arrays = isinstance(listing, Listing) and all(isinstance(a, np.ndarray) for a in listing)
        self.expect(arrays, wanted, fatal=True)
        actions = listing.actions
        self.expect(actions.dtype == np.int32 and actions.ndim == 2 and actions.size, wanted, True)
        agrees = np.array_equal(listing.player, survey.player) and len(actions) == len(states)
        agrees &= np.array_equal(listing.result, survey.result, equal_nan=True)
        self.expect(agrees, "listing() disagrees with survey() on the player or the result")
        for row, legal in zip(actions.tolist(), survey.moves, strict=False):
            listed = [action for action in row if action != -1]
            due = np.flatnonzero(legal).tolist()
            self.expect(row[: len(listed)] == listed, "listing() must put each -1 after the moves")
            self.expect(sorted(listed) == due, "listing() has other moves than survey() has")

    def _check_rows_apart(self, steps: Iterable[tuple[Array, int, Array]]) -> None:
        """Repeat some single steps as one batch."""
        states, actions, afters = map(np.array, zip(*steps, strict=True))
        alike = np.array_equal(self.call(self.game.step_batch, states, actions), afters)
        self.expect(alike, "step_batch() must step each row of a batch as it steps that row alone")

    def _survey(self, method: Callable[[Array], Survey], states: Array) -> Survey:
        survey = self.call(method, states)
        count = len(states)
        wanted = (
            f"{method.__name__}() must return azero.Survey(player, moves, result), with arrays of "
            f"integers [B], booleans [B, {self.game.actions}] and floats [B]"
        )
        arrays = isinstance(survey, Survey) and all(isinstance(a, np.ndarray) for a in survey)
        self.expect(arrays, wanted, fatal=True)
        actual = [(part.dtype.kind, part.shape) for part in survey]
        due = [("i", (count,)), ("b", (count, self.game.actions)), ("f", (count,))]
        self.expect(actual == due, wanted, fatal=True)
        return survey

    def _rule_moves(self, states: Array) -> Array:
        overridden = type(self.game).rule_moves is not Game.rule_moves  # the inherited one is slow
        if overridden:
            return self.call(self.game.rule_moves, states)
        return self.game.survey(states).moves

    def _symmetries(self, state: Array) -> list[Symmetry]:
        symmetries = list(self.call(self.game.symmetries))
        sizes = len(state), self.game.actions
        due = [list(range(size)) for size in sizes]
        proper = all(isinstance(symmetry, Symmetry) for symmetry in symmetries)
        proper = proper and all([np.sort(p).tolist() for p in s] == due for s in symmetries)
        permutations = "Symmetry(state, action) permutations"
        wanted = f"symmetries() must list {permutations}, the identity included"
        identity = proper and any(np.array_equal(s.state, range(len(state))) for s in symmetries)
        return symmetries if self.expect(identity, wanted) else []

    def _check_symmetry(
        self, index: int, symmetry: Symmetry, state: Array, action: int, after: Array
    ) -> None:
        """Stepping and transforming must commute, and the result must stay the same."""
        game = self.game
        twin = state[symmetry.state]
        twin_after = after[symmetry.state]
        twin_action = int(np.argsort(symmetry.action)[action])
        if (self._result(twin), self._result(twin_after)) != (None, game.result(after)):
            fault = "it changes the result"
        elif game.to_move(twin) != game.to_move(state):
            fault = "it changes the player to move"
        elif not np.array_equal(
            self.call(game.legal, twin), game.legal(state.copy())[symmetry.action]
        ):
            fault = "it changes which moves are legal"
        elif not np.array_equal(*game.returns_batch(np.stack([after, twin_after]))):
            fault = "it changes the returns"
        elif not np.array_equal(self.call(game.step, twin, twin_action), twin_after):
            fault = "a move and its mirror image lead to different states"
        else:
            return
        self.expect(False, f"symmetry {index} is wrong: {fault}")


_BRIEF_MOVES = 300
"""A brief check starts no further game after so many moves."""
_CHECKED: set[tuple[type[Game], str]] = set()


class BrokenGameError(InputError):
    """A game breaks its contract. The message lists each broken promise, with a position."""


def check_game(game: Game, games: int = 30, seed: int = 0) -> None:
    """Play `games` random games. Raise BrokenGameError if `game` breaks any promise."""
    _refuse(game, _check(game, games, seed, most_moves=math.inf))


def check_for_training(game: Game) -> list[str]:
    """Like `check_game`, but return a warning for each fault that still lets the game be played."""
    return [f"{game.name}: {doubt}." for doubt in _check(game, 30, 0, most_moves=math.inf)]


def check_once(game: Game) -> None:
    """Check a game briefly, unless this process has done so for the same class and settings."""
    key = type(game), repr(game._made_with)
    if key not in _CHECKED:
        _check(game, games=30, seed=0, most_moves=_BRIEF_MOVES)
        _CHECKED.add(key)


def _check(game: Game, games: int, seed: int, most_moves: float) -> list[str]:
    """Raise for what breaks play, and return the lesser doubts."""
    checker = Checker(game)
    with contextlib.suppress(CannotGoOnError):
        checker.check_sizes()
        for index in range(games):
            if checker.played < most_moves:
                checker.play(stream(seed, "check", index))
    _refuse(game, list(checker.problems.values()))
    return checker.doubts()


def _refuse(game: Game, problems: list[str]) -> None:
    if problems:
        listed = "".join(f"\n  - {problem}" for problem in problems)
        raise BrokenGameError(f"{game.name} on {game.board} breaks the Game contract:{listed}")
