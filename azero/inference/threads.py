"""Let several cores share the network's work for one search."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from azero.base.arrays import Array
from azero.inference.evaluator import NetworkEvaluator, Outputs

_LEAST_ROWS = 4
"""With fewer for each, waking a thread costs more than it saves."""


class ThreadedEvaluator(NetworkEvaluator):
    """Cuts each batch into parts for equal evaluators. Their kernels let other threads run."""

    def __init__(self, parts: Sequence[NetworkEvaluator]) -> None:
        first = parts[0]
        super().__init__(first.checkpoint, first.game, "cpu", first.further)
        self.runtime = first.runtime
        self.threads = len(parts)
        self._chunk *= len(parts)
        self._parts = parts
        self._pool = ThreadPoolExecutor(len(parts) - 1)

    def forward(self, planes: Array) -> Outputs:
        count = max(1, min(self.threads, len(planes) // _LEAST_ROWS))
        own, *others = np.array_split(planes, count)
        pairs = zip(self._parts[1:], others, strict=False)
        futures = [self._pool.submit(part.forward, rows) for part, rows in pairs]
        answers = [self._parts[0].forward(own), *(future.result() for future in futures)]
        return {name: np.concatenate([answer[name] for answer in answers]) for name in answers[0]}
