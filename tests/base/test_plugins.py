"""Classes from a script or a notebook, and exceptions in the user's code."""

import pickle
import sys
import types
from functools import partial
from pathlib import Path

import pytest

from azero import Board
from azero.base.errors import InputError, OwnCodeError
from azero.base.plugins import load_target, naming_own_code, own_code_error, target_of
from azero.cli import main
from azero.workers.pool import Pool
from azero.workers.workers import InProcess

MINE = """\
import json, sys
from azero import Board
def helper(text):
    return json.loads(text)
class Base:
    def read(self):
        return helper("{")
class Mine(Base):
    def leave(self):
        sys.exit(3)
    def misuse(self):
        return Board.parse(None)
def command(arguments):
    Mine().read()
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield load_target("mine.Mine")()
    del sys.modules["mine"]


@pytest.fixture
def cell(monkeypatch):
    """Run code as a notebook does, and return its variables."""
    module = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", module)

    def run(code):
        exec(compile(code, "/tmp/ipykernel_1/2.py", "exec"), vars(module))
        return module

    return run


@pytest.mark.parametrize("start", [InProcess, partial(Pool, 1)])
def test_an_exception_names_the_class_and_the_users_line(mine, start):
    messages = {
        mine.read: r"^Mine.read failed: JSONDecodeError: Expecting .* \(mine.py, line 4\)$",
        mine.leave: r"^Mine.leave called sys.exit\(3\) \(mine.py, line 10\)$",
        mine.misuse: r"\(mine.py, line 12, in a call to azero that failed at \w+.py, line \d+\)$",
    }
    with start() as workers:
        for job, message in messages.items():
            with pytest.raises(OwnCodeError, match=message) as caught:
                list(workers.map([job]))
            sent_on = pickle.loads(pickle.dumps(caught.value))
            assert f"in {job.__name__}" in str(sent_on.__cause__)


def test_from_python_the_original_exception_is_the_cause(mine):
    with pytest.raises(OwnCodeError) as caught, naming_own_code():
        mine.read()
    assert isinstance(caught.value.__cause__, ValueError)


def test_the_command_line_prints_one_message_and_the_traceback_on_request(
    mine, monkeypatch, capsys
):
    monkeypatch.setattr(main, "_dispatch", load_target("mine.command"))
    assert main.run([]) == 2
    message, hint = capsys.readouterr().err.splitlines()
    assert (
        message.startswith("azero: command failed: JSONDecodeError") and "AZERO_TRACEBACK=1" in hint
    )
    monkeypatch.setenv("AZERO_TRACEBACK", "1")
    assert main.run([]) == 2 and "return json.loads(text)" in capsys.readouterr().err


def test_a_fault_in_azero_or_in_a_library_is_not_the_users():
    for job in (partial(Board.parse, None), partial(Path("absent").read_text)):
        with pytest.raises((AttributeError, TypeError, OSError)):
            list(InProcess().map([job]))
    assert own_code_error(KeyboardInterrupt()) is None


def test_a_missing_import_in_the_users_module_is_not_a_missing_module(mine):
    Path("other.py").write_text("\nimport absent_library\n")
    with pytest.raises(InputError, match=r"importing other.A failed.*\(other.py, line 2\)"):
        load_target("other.A")
    with pytest.raises(InputError, match=r"cannot load _target_=absent\.A"):
        load_target("absent.A")


def test_a_notebooks_class_reaches_the_workers_and_its_redefinition_too(cell):
    def size(target):
        return load_target(target)().size()

    old = cell("SIZE = 1\nclass Net:\n    def size(self): return SIZE").Net
    with Pool(1) as pool:

        def sizes(target):
            return size(target), *pool.map([partial(size, target)])

        target = target_of(old)
        assert target == "__main__.Net" and sizes(target) == (1, 1)
        cell("class Net:\n    def size(self): return 2")
        assert sizes(target) == (2, 2)
        assert sizes(target_of(old)) == (1, 1)
        cell("class Net:\n    def size(self): return 1 // 0")
        with pytest.raises(OwnCodeError, match=r"ZeroDivisionError.*its notebook cell, line 2"):
            list(pool.map([partial(size, target)]))


def test_ctrl_c_stays_ctrl_c_when_a_library_trips_over_it():
    with pytest.raises(KeyboardInterrupt), naming_own_code():
        try:
            raise KeyboardInterrupt
        finally:
            raise SystemError("returned a result with an exception set")
