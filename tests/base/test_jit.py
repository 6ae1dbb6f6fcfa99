import shutil

import pytest

from azero.base import jit


@pytest.mark.parametrize(
    ("module", "edited", "renewed"),
    [
        ("azero.games.go.baselines", "games/minimax.py", True),
        ("azero.games.in_a_row.solver", "games/minimax.py", True),
        ("azero.games.hex.kernels", "games/hex/kernels.py", True),
        ("azero.search.rules.gumbel", "search/model.py", True),
        ("azero.games.hex.kernels", "games/go/kernels.py", False),
    ],
)
def test_a_kernel_is_renewed_by_an_edit_to_what_it_imports(
    tmp_path, monkeypatch, module, edited, renewed
):
    for package in ("base", "games", "search"):
        shutil.copytree(
            jit._PACKAGE / package, tmp_path / package, ignore=shutil.ignore_patterns("__*")
        )
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path)
    monkeypatch.setattr(jit, "_read_module", jit._read_module.__wrapped__)
    before = jit._sources_digest.__wrapped__(module)
    (tmp_path / edited).write_text((tmp_path / edited).read_text() + "WIN = 1\n")
    assert (jit._sources_digest.__wrapped__(module) != before) == renewed
