"""A new game, rule, head or learner with its own settings is one file and one catalogue line."""

import subprocess
import sys

import yaml

from tests.helpers import TINY, json_lines

FILES = {
    "new_game": """
        from azero.base.settings import Settings
        from azero.games.in_a_row.rules import InARow

        class Keys(Settings):
            handicap_cell: int = 0
            '''Where the first stone stands.'''

        class New(InARow):
            name, settings_type = "new", Keys

            def __init__(self, board, handicap_cell=0):
                super().__init__(board)
                self.cell = handicap_cell

            def start(self):
                return self.step(super().start(), self.cell)
    """,
    "new_rule": """
        from azero.base.settings import Settings
        from azero.search.rules.rule import Rule

        class Keys(Settings):
            optimism: float = 1.0

        class New(Rule):
            settings_type = Keys

            def select(self, node, moves):
                return int((moves.value + self.config.optimism / (1 + moves.visits)).argmax())
    """,
    "new_head": """
        import torch
        from azero.base.settings import Settings
        from azero.net.heads.head import Head

        class Keys(Settings):
            offset: float = 0.0

        class New(Head):
            settings_type = Keys

            def __init__(self, offset):
                self.offset = offset

            def module(self, game, sizes):
                return torch.nn.Linear(sizes.summary, 1)

            def forward(self, module, features, outputs):
                return {"new": module(features.summary)}

            def loss(self, outputs, batch):
                return {"new": 0 * outputs["new"].sum() + self.offset}
    """,
    "new_learner": """
        from azero.base.settings import Settings
        from azero.learners.alphazero.learner import AlphaZero
        from azero.learners.alphazero.settings import AlphaZeroSettings
        from azero.learners.kind import LearnerKind

        class Keys(Settings):
            echo: int = 0

        class NewSettings(AlphaZeroSettings):
            new: Keys = Keys()

        class New(AlphaZero):
            def learn(self, iteration):
                return super().learn(iteration) | {"echo": self.config.new.echo}

        KIND = LearnerKind("new_learner:New", NewSettings)
    """,
}
MAIN = """
import sys
from azero.base import catalog

sys.path.insert(0, ".")
catalog.GAMES["new"] = "new_game:New"
catalog.RULES["new"] = "new_rule:New"
catalog.HEADS["new"] = "new_head:New"
catalog.LEARNERS["new"] = "new_learner:KIND"

from azero.cli.main import run
sys.exit(run(sys.argv[1:]))
"""


def test_all_four_at_once(tmp_path):
    for name, code in FILES.items():
        (tmp_path / f"{name}.py").write_text("if True:" + code)
    chosen = "game=new", "search=new", "net.extra_heads=[new]", "learner=new"
    keys = "game.handicap_cell=5", "search.optimism=2", "+net.extra_heads.offset=3", "new.echo=7"
    short = "boards=[4x4]", "budget.iterations=1", "gate=off", "probe.every=0", "run_dir=r"
    command = [sys.executable, "-c", MAIN, "train", *TINY, *short, *chosen, *keys]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    (row,) = json_lines(tmp_path / "r/metrics.jsonl")
    assert (row["loss/new"], row["echo"]) == (3, 7)
    stored = yaml.safe_load((tmp_path / "r/config.yaml").read_text())
    assert (stored["game"]["handicap_cell"], stored["search"]["optimism"]) == (5, 2)
