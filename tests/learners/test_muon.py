"""Muon, against the singular value decomposition."""

import pytest
import torch

from azero.learners.alphazero.training.optimizer import Muon, orthogonalized
from azero.learners.optimizer_state import optimizer_arrays, restore_optimizer


@pytest.mark.parametrize("shape", [(16, 144), (40, 16)])
def test_a_step_keeps_the_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    gradient = left @ torch.logspace(0, -2, 16).diag() @ right
    found = left.T @ orthogonalized(gradient[None])[0] @ right.T
    assert ((found.diag() > 0.6) & (found.diag() < 1.25)).all()
    assert (found - found.diag().diag()).abs().max() < 1e-2


def test_it_learns_and_goes_on_exactly_from_its_stored_state():
    def train(restart_at):
        torch.manual_seed(0)
        layer, boards = torch.nn.Conv2d(4, 16, 3), torch.randn(32, 4, 5, 5)
        layer.to(memory_format=torch.channels_last)
        optimizer, losses = Muon([*layer.parameters()], 0.02, 0.01, fused=True), []
        for step in range(60):
            if step == restart_at:
                stored = optimizer_arrays(optimizer)
                optimizer = Muon([*layer.parameters()], 0.02, 0.01, fused=True)
                restore_optimizer(optimizer, stored)
            loss = (layer(boards) - 0.2).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        return losses

    losses = train(restart_at=None)
    assert losses[-1] < losses[0] / 20 and losses == train(restart_at=5)


def test_narrow_weights_take_the_steps_of_torchs_adam():
    own, theirs = (torch.nn.Parameter(torch.ones(3, 5)) for _ in range(2))
    optimizers = Muon([own], 0.02, 0.5, fused=True), torch.optim.Adam([theirs], 0.02, (0.9, 0.99))
    for gradient in torch.randn(10, 3, 5, generator=torch.Generator().manual_seed(0)):
        own.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert torch.allclose(own, theirs) and not torch.allclose(own, torch.ones(3, 5))
