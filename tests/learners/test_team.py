"""Several processes train as one does."""

import os
from contextlib import closing

import numpy as np
import psutil
import pytest
import torch

from azero import Replay
from azero.base.arrays import stream
from azero.base.errors import AzeroError, InputError
from azero.learners.alphazero.training.loss import PolicyValueLoss
from azero.learners.alphazero.training.team import Team
from tests.helpers import game_of
from tests.learners.test_trainer import distance, random_samples, settings, trainer_on

GAME = game_of("5x5k4")


class Hearing(Replay):
    def update(self, samples, rows, errors):
        self.errors = errors


class Failing(PolicyValueLoss):
    """The helper's share of the batch is the larger one."""

    def __call__(self, outputs, batch):
        if os.environ.get("AZERO_WORKER") and len(batch.value) == 4:
            raise KeyError("only here")
        return super().__call__(outputs, batch)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_two_give_ones_weights_and_errors_and_a_helpers_end_is_named(device, tmp_path):
    if device == "cuda" and torch.cuda.device_count() < 2:
        pytest.skip("one GPU")
    keys = {"net": {"blocks": 1, "channels": 16}, "replay": {"_target_": f"{__name__}.Hearing"}}
    keys["loss"] = {"_target_": f"{__name__}.Failing"}
    trainers, heard, losses = [], [], []
    for processes, place in (1, "cpu"), (2, device):
        own = {"batch_size": 17, "processes": processes}
        trainer, buffer = trainer_on(
            tmp_path, GAME, random_samples(GAME), device=place, trainer=own, **keys
        )
        trainer.network.stem.bias.requires_grad_(False)
        trainers.append(trainer)
    with closing(trainer.team):
        for trainer in trainers:
            losses.append(trainer.fit(buffer, 10 * 17, 0.0, stream(0))["loss/total"])
            heard.append(buffer.replay.errors)
        assert distance(*trainers) < 1e-4 and trainer.network.stem.bias.grad is None
        assert losses[1] == pytest.approx(losses[0], rel=1e-4)
        assert heard[1] == pytest.approx(heard[0], abs=1e-3) and np.ptp(heard[0]) > 0.1
        with pytest.raises(InputError, match="only here"):
            trainer.fit(buffer, 7, 0.0, stream(0), size=7)
        if device == "cpu":
            (helper,) = trainer.team._helpers
            psutil.Process(helper.submit(os.getpid).result()).kill()
            work = trainer._prepare(buffer, "5x5k4", np.arange(8), np.ones(8, "f4"), stream(0))
            with pytest.raises(AzeroError, match="trainer's processes died"):
                trainer._step(work, 0.0)
    assert not torch.distributed.is_initialized()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"batch_size": 2, "processes": 3}, "cannot share"),
        ({"processes": 64}, "needs as many GPUs"),
    ],
)
def test_too_many_processes_are_refused(keys, message):
    device = "cuda" if "GPUs" in message else "cpu"
    with pytest.raises(InputError, match=message):
        Team(settings(trainer=keys).changed(device=device))
