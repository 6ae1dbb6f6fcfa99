"""The built-in network for a set of items. Its policy points at them (Vinyals et al., 2015)."""

import torch
from torch import Tensor, nn

from azero.games.game import Game
from azero.net.heads.head import Features, Sizes
from azero.net.resnet import Network, value_outputs

_HEAD_WIDTH = 16
_ABSENT = -1e4
"""Added to the attention that an absent item gets, before the softmax."""


class ItemNet(Network):
    """A transformer without positions, so the order of the items does not matter.

    No layer depends on their number either. Further heads see the items as a column of cells.
    """

    def __init__(self, shape: tuple[int, ...], game: Game, blocks: int, channels: int) -> None:
        super().__init__()
        _, items, features = shape
        self._head_sizes = Sizes(channels, summary=2 * channels)
        self.stem = nn.Sequential(
            nn.Linear(features, channels), nn.ReLU(), nn.Linear(channels, channels)
        )
        self.tower = nn.ModuleList(AttentionBlock(channels) for _ in range(blocks))
        self.norm = nn.LayerNorm(channels)
        self.summary = nn.Linear(channels, self._head_sizes.summary)
        self.query = nn.Linear(self._head_sizes.summary, channels)
        self.values = nn.Linear(self._head_sizes.summary, 1 + game.other_values)
        others = game.actions - items
        self.other_actions = nn.Linear(self._head_sizes.summary, others) if others else None

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        """Map [B, 1, items, features] to `logits` with the items first, the `value`, and more."""
        rows = planes[:, 0]
        present = rows.abs().amax(dim=2, keepdim=True).sign()
        bias = (1 - present).transpose(1, 2)[:, None] * _ABSENT
        items = self.stem(rows)
        for block in self.tower:
            items = block(items, bias)
        items = self.norm(items) * present
        means = items.mean(dim=1)
        summary = self.summary(means).relu_()
        logits = (items * self.query(summary)[:, None]).sum(dim=2)
        if self.other_actions:
            logits = torch.cat([logits, self.other_actions(summary)], dim=1)
        outputs = {"logits": logits, **value_outputs(self.values, summary)}
        return self._run_heads(Features(items.transpose(1, 2)[..., None], means, summary), outputs)

    def value_rows(self) -> list[tuple[nn.Linear, slice]]:
        return [(self.values, slice(None))]


class AttentionBlock(nn.Module):
    """Each item looks at all others, and then thinks that over. It starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self._heads = channels // _HEAD_WIDTH if channels % _HEAD_WIDTH == 0 else 1
        self._head_width = channels // self._heads
        self.attention_norm = nn.LayerNorm(channels)
        self.queries = nn.Linear(channels, channels)
        self.keys = nn.Linear(channels, channels, bias=False)
        self.messages = nn.Linear(channels, channels, bias=False)
        self.merge = nn.Linear(channels, channels)
        self.dense_norm = nn.LayerNorm(channels)
        self.first = nn.Linear(channels, 2 * channels)
        self.second = nn.Linear(2 * channels, channels)
        nn.init.zeros_(self.merge.weight)
        nn.init.zeros_(self.second.weight)

    def forward(self, items: Tensor, bias: Tensor) -> Tensor:
        normed = self.attention_norm(items)
        queries = self._by_head(self.queries(normed))
        keys = self._by_head(self.keys(normed))
        messages = self._by_head(self.messages(normed))
        scores = queries @ keys.transpose(2, 3) * self._head_width**-0.5 + bias
        heard = (scores.softmax(dim=3) @ messages).transpose(1, 2).flatten(2)
        items = items + self.merge(heard)
        return items + self.second(self.first(self.dense_norm(items)).relu_())

    def _by_head(self, vectors: Tensor) -> Tensor:
        """Split [B, items, channels] into [B, heads, items, head width]."""
        return vectors.unflatten(2, (self._heads, self._head_width)).transpose(1, 2)
