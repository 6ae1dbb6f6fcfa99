import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

from azero.base.errors import InputError
from azero.base.tensorfile import write_tensors
from azero.net.checkpoint import Checkpoint
from tests.helpers import fresh_checkpoint, game_of


@pytest.fixture
def path(tmp_path):
    fresh_checkpoint(game_of("3x3")).save(tmp_path / "net.safetensors")
    return tmp_path / "net.safetensors"


def test_a_checkpoint_describes_itself_to_any_safetensors_reader(path):
    with safetensors.safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["azero"])
    assert (header["format_version"], header["boards"]) == (1, ["3x3k3"])
    assert (header["game"]["name"], header["network"]["channels"]) == ("in_a_row", 8)
    original, loaded = fresh_checkpoint(game_of("3x3")), Checkpoint.load(path)
    assert loaded.about == original.about
    assert all(np.array_equal(loaded.weights[k], w) for k, w in original.weights.items())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"3x3k3", b"4x3k3"),
        lambda data: pickle.dumps({"weights": 1}),
        lambda data: safetensors.numpy.save({"other": np.ones(2)}),
    ],
)
def test_damage_is_named(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"net\.safetensors is damaged"):
        Checkpoint.load(path)


def test_a_later_format_asks_for_an_upgrade(path):
    write_tensors(path, "checkpoint", 99, {}, {})
    with pytest.raises(InputError, match="Upgrade azero"):
        Checkpoint.load(path)
