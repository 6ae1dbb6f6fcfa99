import csv
import os
import sys
import time
from pathlib import Path

import pytest

from azero.base.errors import AzeroError, InputError
from azero.base.files import FileKind, csv_text, write_atomically, write_together


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", "old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AzeroError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_csv_text_is_no_formula_and_numbers_stay_numbers(tmp_path):
    rows = [{"a": "=cmd()", "b": -1.5}, {"a": 'x,"y"', "c": "@z"}]
    write_atomically(tmp_path / "t.csv", csv_text(rows))
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["a", "b", "c"], ["'=cmd()", "-1.5", ""], ['x,"y"', "", "'@z"]]


def test_files_that_belong_together_are_all_old_or_all_new(tmp_path):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    def filling():
        yield "a line"
        raise OSError(28, "No space left on device")

    a, b, c = (tmp_path / name for name in "abc")
    write_together({a: "old", b: "old", c: "old"})
    with pytest.raises(AzeroError, match=r"cannot write .*c: No space left"):
        write_together({a: "new", b: None, c: filling()})
    assert contents() == {"a": "old", "b": "old", "c": "old"}
    write_together({a: b"new", b: None, c: iter(["n", "ew"])})
    assert contents() == {"a": "new", "c": "new"}


def test_only_a_file_of_the_same_kind_or_an_empty_one_may_be_replaced(tmp_path):
    kind, path = FileKind("an analysis", rb'\A\{"moves"'), tmp_path / "file"
    kind.guard(path)
    for content in ("", '{"moves": "a1"}'):
        path.write_text(content)
        kind.guard(path)
    path.write_text('{"iteration": 1}\n{"moves": 2}')
    for taken in (path, tmp_path):
        with pytest.raises(InputError, match="is not an analysis"):
            kind.guard(taken)


@pytest.mark.parametrize(("refusals", "content"), [(3, "new"), (999, "old")])
def test_on_windows_a_write_waits_for_a_reader(tmp_path, monkeypatch, refusals, content):
    path, replace, pauses = tmp_path / "file", Path.replace, []
    path.write_text("old")

    def held(source, target):
        if len(pauses) < refusals:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(Path, "replace", held)
        patch.setattr(time, "sleep", pauses.append)
        try:
            write_atomically(path, "new")
        except AzeroError as error:
            assert "Access is denied" in str(error) and 20 < sum(pauses) < 60
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]
