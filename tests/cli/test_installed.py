"""The installed command finds the user's code in the working folder, in its workers too."""

import subprocess

from tests.helpers import AZERO, TINY, row_count

OWN = """
import azero

class Deep(azero.SelfPlay):
    def simulations(self, turn):
        return 3
"""


def test_workers_that_start_early_find_a_class_in_the_working_folder(tmp_path):
    (tmp_path / "mine.py").write_text(OWN)
    command = [*AZERO, "train", *TINY, "workers=2", "selfplay._target_=mine.Deep"]
    command += ["budget.iterations=1", "run_dir=r"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert row_count(tmp_path / "r") == 1
