"""Refuse a tournament that cannot fit in memory, before it builds or plays anything."""

from collections.abc import Sequence

from azero.agents.spec import Spec
from azero.agents.specs import AgentFactory
from azero.arena.matches.match import games_per_job
from azero.base.errors import InputError
from azero.base.machine import memory_bytes
from azero.net.device import default_workers
from azero.workers.cluster import ClusterSettings

_PROCESS = 250_000_000
"""A worker with its libraries loaded."""
_COPIES = 3
"""Of a player's weights in a worker: as they were sent, in the module, and in its runtime."""
_LAYERS = 3
"""Whose outputs a residual block holds at once."""


def require_memory(
    specs: Sequence[Spec], factory: AgentFactory, count: int, place: ClusterSettings
) -> None:
    """Estimate what this machine needs for matches of `count` games, and refuse too much."""
    networks = [spec for spec in specs if spec.uses_network]
    if not networks:
        return
    untrained, games = factory.settings.net, factory.games
    workers = place.workers or default_workers(factory.device)
    if place.cluster == "ray" or place.ray_address:
        workers = 1  # the others may be on other machines
    stored = {spec.path: spec.checkpoint for spec in networks if spec.checkpoint}
    sizes = [sum(array.nbytes for array in own.weights.values()) for own in stored.values()]
    nets = [own.about.network or untrained for own in stored.values()]
    if any(spec.kind == "untrained" for spec in networks):
        sizes.append(4 * 2 * 9 * untrained.blocks * untrained.channels**2)
        nets.append(untrained)
    cells = min(count, games_per_job(count)) * max(game.board.cells for game in games)
    activations = 4 * _LAYERS * cells * max(net.channels for net in nets)
    needed = sum(sizes) + workers * (_PROCESS + 2 * _COPIES * max(sizes) + activations)
    if needed > memory_bytes():
        raise InputError(
            f"with workers={workers}, these networks need about {needed / 1e9:.1f} GB, and this "
            f"machine has {memory_bytes() / 1e9:.1f} GB. Use fewer workers, fewer games or "
            "smaller networks."
        )
