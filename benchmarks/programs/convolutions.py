"""Time a 5x32 tower on 9x9 Go with each kind of convolution.

They take turns on one thread, so that a slow minute hits them all. The medians are printed
as JSON.
"""

import json
import statistics
import timeit
from collections.abc import Callable
from functools import partial

import torch

from azero.games.catalog import GameConfig, make_games
from azero.inference.kernels.training import use_winograd
from azero.inference.load import load_evaluator
from azero.inference.onnx.live_traces import some_states
from azero.inference.settings import CPU_RUNTIMES
from azero.net.checkpoint import Checkpoint, Description
from azero.net.networks import new_network, weights_of
from azero.net.settings import NetConfig

BATCH, TURNS = 64, 25
ABOUT = Description(game=GameConfig(name="go"), boards=["9x9"], network=NetConfig(blocks=5))


def gradient(network: torch.nn.Module, planes: torch.Tensor) -> None:
    """Go forwards and backwards."""
    torch.stack([output.mean() for output in network(planes).values()]).sum().backward()


def contestants() -> dict[str, Callable[[], object]]:
    """Return what to time, by name."""
    assert ABOUT.network
    game = make_games(ABOUT.game, ABOUT.boards)[0]
    states, found = some_states(game, BATCH), dict[str, Callable[[], object]]()
    planes = game.encode_batch(states, features=True)
    checkpoint = Checkpoint(ABOUT, weights_of(new_network(ABOUT.network, game, seed=0)))
    for runtime in CPU_RUNTIMES:
        evaluator = load_evaluator(checkpoint, game, "cpu", runtime, states.copy)
        found[f"play, `{evaluator.runtime}`"] = partial(evaluator.forward, planes)
    for kind in "torch", "winograd":
        network = new_network(ABOUT.network, game, seed=0)
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if kind == "winograd":
            use_winograd(network)
        found[f"training, `{kind}`"] = partial(gradient, network, torch.from_numpy(planes))
    return found


def main() -> None:
    """Print the positions per second of each."""
    torch.set_num_threads(1)
    timed = contestants()
    turns = [[timeit.timeit(own, number=1) for own in timed.values()] for _ in range(TURNS)]
    rates = [BATCH / statistics.median(seconds) for seconds in zip(*turns, strict=True)]
    print(json.dumps(dict(zip(timed, rates, strict=True))))


if __name__ == "__main__":
    main()
