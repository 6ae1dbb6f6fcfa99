"""Estimate the memory that a run needs, so that one that cannot fit is refused before it starts."""

from collections.abc import Sequence

from azero.base.errors import InputError
from azero.base.machine import memory_bytes
from azero.games.game import Game
from azero.inference.device import jobs_at_once
from azero.learners.alphazero.settings import AlphaZeroSettings
from azero.net.checkpoint import MAX_BYTES
from azero.net.networks import new_network
from azero.search.search import MAX_EDGES

_PROCESS = 150 * 2**20
"""What Python and the libraries take in each worker."""
_WEIGHT_COPIES, _WEIGHT_COPIES_PER_WORKER = 22, 6
"""The trainer's weights, gradients and moments, their stored state, and the runtimes' copies."""
_WEIGHT_COPIES_PER_LAG = 8
"""The state of an iteration that waits to be stored."""
_TRAINER = 300 * 2**20
_SAMPLE_COPIES = 3
_NODE_BYTES = 72
_EDGE_BYTES = 12
_SAMPLE_BYTES = 50


def require_memory(config: AlphaZeroSettings, games: Sequence[Game], passes: int = 1) -> None:
    """Refuse sizes that together exceed this machine's memory, and name the largest part.

    A step of training takes each sample through a tower so many `passes`.
    """
    game = max(games, key=lambda game: game.actions)
    weights = 4 * _parameters(config, game)
    if weights > MAX_BYTES:
        raise InputError(
            f"this network has {weights / 2**30:,.1f} GB of weights, and a checkpoint may hold "
            "2 GB. Lower net.blocks or net.channels."
        )
    busy = min(jobs_at_once(config.device), config.selfplay.jobs or 1)
    copies = _WEIGHT_COPIES + _WEIGHT_COPIES_PER_WORKER * busy
    copies += _WEIGHT_COPIES_PER_LAG * (config.selfplay.lag - 1)
    parts = {
        "net.blocks or net.channels": weights * copies,
        "trainer.processes": ((config.trainer.processes or 1) - 1) * (_TRAINER + 4 * weights),
        "trainer.batch_size or the network's size": passes * _activations(config, game),
        "selfplay.jobs, selfplay.games or selfplay.moves": _samples(config, game),
        "selfplay.games or search.simulations": busy * (_PROCESS + _trees(config, game)),
    }
    needed = sum(parts.values())
    available = memory_bytes()
    if needed > available:
        raise InputError(
            f"this run needs about {needed / 2**30:,.1f} GB of memory, and the machine has "
            f"{available / 2**30:,.1f}. Lower {max(parts, key=parts.__getitem__)}."
        )


def overflow(config: AlphaZeroSettings) -> list[str]:
    """Warn if an iteration plays more moves than the window can ever hold."""
    selfplay, capacity = config.selfplay, config.replay.capacity
    moves = (selfplay.jobs or 1) * (selfplay.games or 1) * selfplay.moves
    if moves <= capacity:
        return []
    return [
        f"an iteration plays {moves:,} moves, but replay.capacity={capacity}, so some are never "
        "trained on. Raise it, or lower selfplay.games or selfplay.moves."
    ]


def _parameters(config: AlphaZeroSettings, game: Game) -> int:
    net = config.net
    if net.target:
        return sum(weight.numel() for weight in new_network(net, game, 0).parameters())
    return (18 * net.blocks + 4) * net.channels**2  # building it might take all the memory


def _activations(config: AlphaZeroSettings, game: Game) -> int:
    """Return the bytes that a training step keeps for its backward pass, unless a GPU does."""
    if config.device != "cpu":
        return 0
    layers = 2 * config.net.blocks + 4
    tower = 0 if config.net.target else layers * config.net.channels * game.board.cells
    size = config.trainer.max_batch_size or config.trainer.batch_size
    return 4 * size * (tower + 6 * game.actions)


def _samples(config: AlphaZeroSettings, game: Game) -> int:
    """Return the bytes of an iteration's samples, and of the games in progress."""
    selfplay = config.selfplay
    plies_so_far = min(game.board.cells // 4, 30)
    count = (selfplay.jobs or 1) * (selfplay.games or 1) * (selfplay.moves + plies_so_far)
    state = game.start()[: game.stored_length]
    return _SAMPLE_COPIES * count * (_SAMPLE_BYTES + state.nbytes + 4 * _moves(game))


def _trees(config: AlphaZeroSettings, game: Game) -> int:
    simulations = max(config.schedule.simulations or [config.search.simulations])
    nodes = min((config.selfplay.games or 1) * (simulations + 1), MAX_EDGES // _moves(game))
    return nodes * (_NODE_BYTES + game.start().nbytes + _EDGE_BYTES * _moves(game))


def _moves(game: Game) -> int:
    return int(game.legal(game.start()).sum())
