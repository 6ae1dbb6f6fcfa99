"""Progressive simulation (Wu et al., 2023): few simulations while the network is weak, more later.

For a straight line, `schedule.simulations=[4,32]` needs no code. Here they grow geometrically.
"""

import azero


class GrowingSearch(azero.SelfPlay):
    def __init__(self, config, first=4, last=32):
        super().__init__(config)
        self.first, self.last = first, last

    def simulations(self, turn):
        return round(self.first * (self.last / self.first) ** turn.progress)


class LogSharpness(azero.Callback):
    """Logs how the policy targets sharpen as the search grows."""

    def after_iteration(self, run):
        for board, samples in run.replay.items():
            newest = samples["policy_weights"][-1000:]
            run.log(f"targets/top_move_weight/{board}", newest.max(axis=1).astype(float).mean())
