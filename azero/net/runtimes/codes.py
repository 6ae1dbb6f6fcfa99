"""Numbers in 8 bits: weights have a scale per channel, and activations one per tensor."""

from typing import NamedTuple

import numpy as np

from azero.base.arrays import Array

_WEIGHT_LEVELS = 63
"""Not 127: without VNNI, a CPU adds two products in 16 bits, which would then overflow."""
_HEADROOM = 1.1
"""Search meets activations a little beyond those of the sample."""


class Code(NamedTuple):
    """256 levels, of which level n stands for `(n - zero) * step`."""

    step: np.float32
    zero: np.uint8

    @classmethod
    def spanning(cls, low: float, high: float) -> "Code":
        """Return the code for values between `low` and `high`."""
        low, high = min(0.0, float(low)), max(1e-2, float(high))
        step = _HEADROOM * (high - low) / 255
        return cls(np.float32(step), np.uint8(round(255 * low / (low - high))))

    def for_planes(self) -> "Code":
        """Widen the step to a power of two, which keeps stones, and counts in sixteenths, exact."""
        return Code(np.float32(2 ** np.ceil(np.log2(1.5 * self.step))), self.zero)


class CodedLayer(NamedTuple):
    """A convolution's weights as int8, and its bias as int32."""

    levels: Array
    scales: Array
    zeros: Array
    bias: Array


def coded_layer(weight: Array, bias: Array, inputs: Array, code: Code) -> CodedLayer:
    """Round a convolution that is given tensors like `inputs`, [B, C, H, W], in `code`."""
    scales = np.abs(weight).max(axis=(1, 2, 3)).clip(1e-4) / np.float32(_WEIGHT_LEVELS)
    levels = np.rint(weight / scales[:, None, None, None]).astype(np.int8)
    # The bias makes up for what rounding the weights adds to the average output.
    lost = (weight - levels * scales[:, None, None, None]).sum(axis=(2, 3))
    means = inputs.mean(axis=0).mean(axis=(1, 2)).reshape(-1, 1, weight.shape[1])  # a row per group
    bias = bias + (lost.reshape(len(means), -1, weight.shape[1]) * means).sum(axis=2).ravel()
    shift = np.rint(bias / (scales * code.step)).clip(-(2**30), 2**30).astype(np.int32)
    return CodedLayer(levels, scales, np.zeros(len(scales), np.int8), shift)
