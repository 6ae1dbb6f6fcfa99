"""Start with a small network, and make it larger as the run goes on, as KataGo does (Wu, 2019).

A small network plays its first, poor games more cheaply. Each larger one starts out with the same
answers as the one before it (Chen et al., 2016, "Net2Net").
"""

import azero


class Growing(azero.Callback):
    def __init__(self, config, at=(0.2, 0.5), blocks=(2, 3), channels=(32, 48)):
        super().__init__(config)
        self.steps = sorted(zip(at, blocks, channels, strict=True))

    def after_iteration(self, run):
        reached = [step for step in self.steps if step[0] <= run.progress]
        if reached:
            _, blocks, channels = reached[-1]
            run.grow(blocks, channels)  # at the size that it has, this does nothing
