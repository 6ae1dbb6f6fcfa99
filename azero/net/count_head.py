"""The head for a game with a final count, such as Go."""

from torch import Tensor, nn

_USUAL_SHARPNESS = 2.0


class CountHead(nn.Module):
    """Foresees each cell's owner, adds those up to the score, and builds the value on the score.

    A game gives one result, but an owner for every cell. This way the value learns from them all,
    and a move that wins three cells is worth three cells more, wherever they are.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.ownership = nn.Conv2d(channels, 1, 1)
        self.komi = nn.Linear(channels, 1)
        """What the score has beyond the cells."""
        self.sharpness = nn.Linear(2 * channels, 1)
        """How surely a lead wins: more so towards the end."""
        nn.init.zeros_(self.komi.weight)
        nn.init.zeros_(self.komi.bias)

    def forward(
        self, features: Tensor, means: Tensor, summary: Tensor, value: Tensor
    ) -> dict[str, Tensor]:
        """Return the mover's `value`, `score` and `ownership`. `value` comes before its tanh."""
        ownership = self.ownership(features)[:, 0].tanh()
        score = ownership.mean((1, 2)) + self.komi(means)[:, 0]
        value = value + score * (_USUAL_SHARPNESS + self.sharpness(summary)[:, 0])
        return {"value": value.tanh(), "score": score, "ownership": ownership}
