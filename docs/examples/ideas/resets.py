"""Reset the last layers now and then (Nikishin et al., 2022, "The primacy bias in deep RL").

A network that has fitted its first, poor games learns less from later ones. Fresh heads soon
relearn from the replay buffer. The network that plays is a running average of the trained one,
so it changes gradually.
"""

import torch

import azero


class Resets(azero.Callback):
    def __init__(self, config, every=3, until=0.8):
        super().__init__(config)
        self.every, self.until = every, until

    def after_iteration(self, run):
        due = run.iteration % self.every == 0 and run.progress < self.until
        run.log("resets/done", int(due))
        if not due:
            return
        torch.manual_seed(int(run.rng.integers(2**63)))
        for layer in (run.trained_network.policy, run.trained_network.value_and_extras):
            layer.reset_parameters()
            for weight in layer.parameters():
                run.optimizer.state.pop(weight, None)  # its momentum belongs to the old weights
