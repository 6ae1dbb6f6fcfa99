"""Time a user's network: `python scripts/compare_networks.py [SECONDS [ROUNDS]]`.

It and the built-in one have 3 blocks of 32 channels, and play Connect Four on one worker with
default settings. They take turns, so that a slow minute hits them all. The medians are printed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

from azero import Game
from azero.base.machine import cpu_name
from azero.run.tracking.console import table

SAME = "game=connect4 net.blocks=3 net.channels=32 device=cpu workers=1"
OWN = "net._target_=compare_networks.Tower"
CONTESTANTS = {
    "the built-in network": "",
    "a user's tower": OWN,
    "with batch norm": f"{OWN} +net.norm=true",
    "in torch": f"{OWN} selfplay.evaluator=torch",
}


class Tower(nn.Module):
    """A residual tower with the heads of AlphaGo Zero, as a user would write it."""

    def __init__(self, planes: int, game: Game, blocks: int, channels: int, norm: bool = False):
        super().__init__()

        def layer(inputs: int, outputs: int, size: int) -> nn.Module:
            convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=not norm)
            return nn.Sequential(convolution, nn.BatchNorm2d(outputs)) if norm else convolution

        def head(width: int, outputs: int) -> nn.Module:
            linear = nn.Linear(width * game.board.cells, outputs)
            return nn.Sequential(layer(channels, width, 1), nn.ReLU(), nn.Flatten(), linear)

        self.stem = layer(planes, channels, 3)
        self.blocks = nn.ModuleList(
            nn.Sequential(layer(channels, channels, 3), nn.ReLU(), layer(channels, channels, 3))
            for _ in range(blocks)
        )
        self.policy = head(2, game.actions)
        self.value = nn.Sequential(head(1, channels), nn.ReLU(), nn.Linear(channels, 1), nn.Tanh())

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        x = torch.relu(self.stem(planes))
        for block in self.blocks:
            x = torch.relu(x + block(x))
        return {"logits": self.policy(x), "value": self.value(x).squeeze(1)}


def rate(overrides: str, seconds: float) -> float:
    """Return the evaluations per second that `azero bench` finds."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "bench.json"
        keys = f"{SAME} {overrides} seconds={seconds}".split()
        command = [sys.executable, "-m", "azero", "bench", *keys, f"out={out}"]
        subprocess.check_output(command, cwd=Path(__file__).parent)
        return json.loads(out.read_text())["evaluations_per_second"]


def main(seconds: float = 8, rounds: float = 3) -> None:
    """Print each network's rate, and its ratio to the built-in one's."""
    runs = [[rate(own, seconds) for own in CONTESTANTS.values()] for _ in range(int(rounds))]
    rows = []
    for index, name in enumerate(CONTESTANTS):
        median = statistics.median(run[index] for run in runs)
        ratios = [run[index] / run[0] for run in runs]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        rows.append((name, f"{median:,.0f}", f"{statistics.median(ratios):.2f}", spread))
    print(table([cpu_name(), "evaluations per second", "ratio", "its range"], rows))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
