"""What only a GPU runs, against the CPU's answers: on a real one, and else with stand-ins."""

from functools import partial

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from azero.base.arrays import stream
from azero.games.positions import random_positions
from azero.inference.evaluator import PLAYER_OUTPUTS, Program
from azero.inference.gpu import runner
from azero.inference.gpu.runner import BatchRunner, TorchRunner, padded_size
from azero.inference.gpu.watch import stays_on_the_device
from azero.inference.load import check_runtime, load_evaluator
from azero.inference.onnx.tracing import perturbed_weights
from azero.learners.alphazero.training.trainer import Trainer
from azero.learners.muzero.evaluator import MuZeroEvaluator
from azero.learners.muzero.network import new_network as new_muzero_network
from azero.net.checkpoint import Checkpoint
from azero.net.networks import new_network
from azero.net.resnet import ResidualNet
from tests.cuda import Graph, WithoutDriver, imitate_cuda
from tests.helpers import TINY, fresh_checkpoint, game_of
from tests.learners.test_trainer import distance, random_samples, trainer_on
from tests.net.networks import checkpoint_of

GAME = game_of("5x5k4")
STATES = random_positions(GAME, np.arange(100) % 9, stream(0)).states
PLANES = GAME.encode_batch(STATES, True)
REAL = pytest.param("cuda:0", marks=pytest.mark.cuda)


@pytest.fixture(params=["cpu", REAL])
def device(request, monkeypatch):
    monkeypatch.setitem(runner.SIXTEEN_BITS, "cpu", torch.float16)
    if request.param == "cpu":
        imitate_cuda(monkeypatch)
    return request.param


def program_of(name, seed=0, mixed=False, **arguments):
    checkpoint = checkpoint_of(name, GAME, seed, **arguments)
    build = partial(new_network, checkpoint.network, GAME, 0)
    return Program("", build, checkpoint.weights, list(PLAYER_OUTPUTS), mixed, name is None)


@pytest.mark.parametrize(
    ("network", "mixed", "has_graphs"),
    [
        ({"name": None}, False, True),
        ({"name": None}, True, True),
        ({"name": "Tower", "style": "squeeze"}, True, True),
        ({"name": "Untraceable", "fault": "rare_branch"}, False, False),
    ],
)
def test_merged_batches_get_the_cpus_answers_also_after_new_weights(
    device, network, mixed, has_graphs, monkeypatch
):
    served = BatchRunner(program_of(**network, mixed=mixed), device)
    if device == "cpu":
        monkeypatch.setattr(served, "_queue", served._queue_on_cuda)
    planes = PLANES.astype(np.float16 if mixed else np.float32)
    for seed in range(3):
        served.load(program_of(**network, seed=seed))
        due = TorchRunner(program_of(**network, seed=seed), "cpu")(PLANES)
        for first in range(seed, seed + 3):
            cuts = [slice(first, first + 9), slice(first + 30, first + 35)]
            outputs = served.launch([planes[cut] for cut in cuts])()[0]
            for name in "logits", "value":
                wanted = np.concatenate([due[name][cut] for cut in cuts])
                assert outputs[name][:14] == pytest.approx(wanted, abs=0.02 if mixed else 1e-4)
    assert bool(getattr(served._run, "_graphs", None)) == has_graphs


@pytest.mark.parametrize(
    ("function", "stays"),
    [
        (lambda x: x[:, torch.arange(2, device=x.device)].relu(), True),
        (lambda x: x * x.sum().item(), False),
        (lambda x: x[x > 0], False),
        (lambda x: x + torch.tensor([1.0], device=x.device), False),
    ],
)
def test_a_network_that_needs_the_cpu_is_found_out(device, function, stays):
    assert stays_on_the_device(function, torch.ones(3, 4, device=device)) == stays


class Huge(ResidualNet):
    def trunk(self, planes):
        return super().trunk(planes * 1e6) / 1e6


class Masked(ResidualNet):
    def trunk(self, planes):
        return super().trunk(planes).masked_fill(planes[:, :1] > 9, -1e9)


@pytest.mark.parametrize(
    ("target", "runtime"),
    [
        ("tests.net.networks.Masking", "mixed"),
        (f"{__name__}.Huge", "torch"),
        (f"{__name__}.Masked", "torch"),
    ],
)
def test_a_users_network_plays_in_fp16_only_where_that_agrees_with_fp32(device, target, runtime):
    built_in = checkpoint_of(None, GAME)
    about = built_in.about.model_copy(update={"network": built_in.network.changed(_target_=target)})
    checkpoint = Checkpoint(about, built_in.weights)
    evaluator = load_evaluator(checkpoint, GAME, device, "mixed", lambda: STATES)
    due = load_evaluator(checkpoint, GAME, "cpu", "torch")(STATES)[1]
    assert evaluator.runtime == runtime and evaluator(STATES)[1] == pytest.approx(due, abs=0.01)
    assert load_evaluator(checkpoint, GAME, device, "mixed").exact
    warnings = check_runtime(checkpoint, GAME, device, "mixed")
    assert any("stayed in fp32" in warning for warning in warnings) == (runtime == "torch")


def test_muzero_plays_in_fp16_and_keeps_its_hidden_states_so(device):
    about = fresh_checkpoint(GAME).about
    weights = perturbed_weights(new_muzero_network(about.network, GAME, 0))
    weights["dynamics.stem.bias"] += 300  # its square is beyond fp16
    answers = []
    for how in ("cpu", "torch"), (device, "mixed"):
        evaluator = MuZeroEvaluator(Checkpoint(about, weights), GAME, *how)
        answers.append(evaluator.imagine(evaluator.represent(STATES[:3])["hidden"], np.arange(3)))
    assert evaluator.runtime == "mixed" and answers[1]["hidden"].dtype == np.float16
    for name, due in answers[0].items():
        assert answers[1][name] == pytest.approx(due, abs=0.02), name


@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_recorded_steps_learn_what_the_cpu_learns(device, optimizer, tmp_path, monkeypatch):
    keys = {"net": {"blocks": 1, "channels": 16}, "optimizer": {"name": optimizer}}
    keys["trainer"] = {"batch_size": 16, "winograd": False}
    due, buffer = trainer_on(tmp_path, GAME, random_samples(GAME), **keys)
    recorded, _ = trainer_on(tmp_path, GAME, random_samples(GAME), device=device, **keys)
    if device == "cpu":
        monkeypatch.setattr(recorded.gradients, "has_graphs", True)
    losses = []
    for trainer in due, recorded:
        for progress in 0.0, 0.9:
            logged = trainer.fit(buffer, 5 * 16, progress, stream(progress))
        losses.append(logged["loss/total"])
    assert recorded._graphs[str(GAME.board)]._graphs and not due._graphs
    assert device != "cpu" or Graph.replays == 7
    assert losses[1] == pytest.approx(losses[0], rel=1e-3) and distance(recorded, due) < 0.02
    recorded.network.stem.register_forward_hook(lambda *seen: losses.append("hooked"))
    recorded.fit(buffer, 16, 0.0, stream(0))
    assert losses[-1] == "hooked"


@pytest.mark.filterwarnings("ignore:Accessing the data pointer")
@pytest.mark.parametrize(
    ("name", "board"), [("go", "5x5"), ("chess", "5x5"), ("openspiel:pig", None)]
)
def test_every_tensor_of_a_step_is_on_the_device(name, board, tmp_path, monkeypatch):
    """torch's fake tensors hold no numbers, but refuse to mix devices. They have no autograd."""

    def backward(total):
        for weight in network.parameters():
            weight.grad = torch.empty_like(weight)

    monkeypatch.setattr(torch.Tensor, "backward", backward)
    game = game_of(board, name)
    keys = {"net": {"blocks": 1, "channels": 16}, "trainer": {"winograd": False}}
    on_cpu, buffer = trainer_on(tmp_path, game, random_samples(game), **keys)
    work = on_cpu._prepare(buffer, str(game.board), np.arange(8), np.ones(8, "f4"), stream(0))
    arrays = work.own | {"rates": np.ones(2, "f4")}
    config = on_cpu.config.changed(device="cuda:0")
    monkeypatch.setattr(torch.nn.Module, "to", lambda self, *_, **__: self)  # fakes cannot move
    with FakeTensorMode(allow_non_fake_inputs=True), WithoutDriver():
        network = new_network(config.net, game, 0)
        for layer in network.modules():
            for key, weight in layer.named_parameters(recurse=False):
                fake_weight = torch.empty(weight.shape, device="cuda:0")
                setattr(layer, key, torch.nn.Parameter(fake_weight, requires_grad=False))
        with monkeypatch.context() as patch:
            patch.setattr("azero.net.ties._heeds", lambda network, turn: True)
            trainer = Trainer(network, [game], config)
        fake = {
            k: torch.empty(a.shape, dtype=torch.tensor(a[:0]).dtype, device="cuda:0")
            for k, a in arrays.items()
        }
        terms = trainer._whole_step(work.board, fake)
        states = [tensor for state in trainer.optimizer.state.values() for tensor in state.values()]
        assert states and all(tensor.is_cuda for tensor in [*terms.values(), *states])
        with pytest.raises(RuntimeError, match=r"[Dd]evice"):
            trainer._whole_step(work.board, fake | {"value": torch.empty(8)})


def test_a_few_sizes_hold_every_batch_and_waste_little():
    sizes = {count: padded_size(count) for count in range(1, 4097)}
    assert all(count <= size <= max(count + 15, 1.25 * count) for count, size in sizes.items())
    assert len(set(sizes.values())) == 28


@pytest.mark.cuda
@pytest.mark.parametrize(
    "keys",
    [
        "selfplay.lag=3 'boards=[3x3,5x5k4]'",
        "learner=muzero",
        "net=tests.net.networks.Trunk callbacks=[tests.plugins.test_callbacks.Watcher]",
    ],
)
def test_a_run_trains_and_resumes_on_a_gpu(azero, keys):
    own = keys.replace("'", "").split()
    command = ["train", *TINY, "workers=3", "device=cuda", "trainer.reuse=8", *own, "run_dir=run"]
    azero(*command, "budget.iterations=3")
    assert "Resuming after iteration 3" in azero(*command, "budget.iterations=5").out
