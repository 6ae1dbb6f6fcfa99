import csv
import os

import pytest

from azero.base.errors import AzeroError
from azero.base.files import write_atomically, write_csv


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path, monkeypatch):
    write_atomically(tmp_path / "file", "old")

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(AzeroError, match="No space left"):
        write_atomically(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_csv_text_is_no_formula_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", [{"a": "=cmd()", "b": -1.5}, {"a": 'x,"y"', "c": "@z"}])
    with (tmp_path / "t.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["a", "b", "c"], ["'=cmd()", "-1.5", ""], ['x,"y"', "", "'@z"]]
