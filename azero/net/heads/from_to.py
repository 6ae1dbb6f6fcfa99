"""The policy head for moves from a cell to a cell. It scores only the moves that are on offer.

Each cell gets a vector as a move's source, and one as its target. A move's logit is the product of
the two, plus a number from its target, plus a number that its source has for its kind.
"""

import torch
from torch import Tensor, nn

from azero.games.game import Game
from azero.net.heads.head import Features, Outputs, Sizes
from azero.net.heads.policy import Policy
from azero.net.move_ends import ENDS, SOURCE_KINDS, WIDTH


class FromToPolicy(Policy):
    """Gives `ends`, [B, height, width, numbers], in place of `logits`. It suits every board."""

    def module(self, game: Game, sizes: Sizes) -> nn.Module:
        return nn.Linear(sizes.channels, SOURCE_KINDS + game.move_kinds)

    def forward(self, module: nn.Module, features: Features, outputs: Outputs) -> Outputs:
        return {ENDS: module(features.cells.permute(0, 2, 3, 1))}


def listed_logits(ends: Tensor, sources: Tensor, targets: Tensor, kinds: Tensor) -> Tensor:
    """Return the logits of moves whose cells and kinds are given as int64[B, W]."""
    cells = ends.flatten(1, 2)
    as_source, as_target, for_kinds = cells.split(
        [WIDTH, WIDTH + 1, cells.shape[2] - SOURCE_KINDS], 2
    )
    of_sources = _rows(as_source, sources)
    of_targets, target_terms = _rows(as_target, targets).split([WIDTH, 1], 2)
    kind_terms = for_kinds.flatten(1).gather(1, sources * for_kinds.shape[2] + kinds)
    return (of_sources * of_targets).sum(dim=2) / WIDTH**0.5 + target_terms[:, :, 0] + kind_terms


def _rows(table: Tensor, cells: Tensor) -> Tensor:
    """Take [B, W, numbers] from [B, cells, numbers]."""
    firsts = torch.arange(len(table), device=table.device)[:, None] * table.shape[1]
    return table.flatten(0, 1).index_select(0, (firsts + cells).flatten()).view(*cells.shape, -1)
