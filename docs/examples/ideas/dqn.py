"""A whole learner: double DQN (van Hasselt, Guez and Silver, 2016) by self-play, without search.

It uses the run's `net`, and reads tanh(logit) as a move's value. The value head learns the best of
those, so the checkpoint plays wherever a network does, with search or without.
"""

import copy
from functools import partial

import numpy as np
import torch

import azero


def q_values(network, game, states, features):
    """Return each move's value for the mover, with -2 for illegal moves, and the value head's."""
    outputs = network(torch.from_numpy(game.encode_batch(states, features)))
    legal = torch.from_numpy(game.survey(states).moves)
    return outputs["logits"].tanh().masked_fill(~legal, -2), outputs["value"]


@torch.no_grad()
def play(network, game, count, epsilon, features, rng):
    """A job for a worker: play `count` games, and return each state with its action."""
    torch.set_num_threads(1)
    states, seen, played = game.start_batch(count), [], []
    while len(states):
        greedy = q_values(network, game, states, features)[0].argmax(dim=1).numpy()
        legal = game.survey(states).moves
        random = (rng.random(legal.shape) + legal).argmax(axis=1)
        actions = np.where(rng.random(len(states)) < epsilon, random, greedy)
        seen.append(states)
        played.append(actions)
        states = game.step_batch(states, actions)
        states = states[game.survey(states).open]
    return np.concatenate(seen), np.concatenate(played)


class DQN(azero.Learner):
    """Its attributes are its state: azero stores them, and puts them back when a run resumes."""

    def __init__(self, setup, games=64, epsilon=0.15, steps=16, batch=128, capacity=100_000):
        super().__init__(setup)
        if len(setup.games) > 1:
            raise azero.InputError("DQN learns one board. List only one in boards.")
        self.game, self.features = setup.games[0], setup.config.net.features
        self.games, self.epsilon, self.steps = games, epsilon, steps
        self.batch, self.capacity = batch, capacity
        self.network = setup.new_network()
        self.optimizer = torch.optim.AdamW(self.network.parameters(), setup.config.optimizer.lr)
        self.states, self.actions = self.game.start_batch(0), np.zeros(0, np.int64)

    def learn(self, iteration):
        torch.set_num_threads(1)
        epsilon = max(self.epsilon, 1 - 4 * iteration.progress)
        job = partial(play, self.network, self.game, self.games, epsilon, self.features)
        jobs = [partial(job, iteration.rng("play", index)) for index in range(2)]
        states, actions = zip(*self.setup.workers.map(jobs), strict=True)
        self.states = np.concatenate([self.states, *states])[-self.capacity :]
        self.actions = np.concatenate([self.actions, *actions])[-self.capacity :]

        frozen, rng = copy.deepcopy(self.network), iteration.rng("train")
        losses = [self.step(frozen, rng) for _ in range(self.steps)]
        return {"loss/q": np.mean(losses), "evaluations": sum(map(len, states))}

    def step(self, frozen, rng):
        """Take one gradient step, on a batch that is turned or flipped at random."""
        game, rows = self.game, rng.integers(len(self.states), size=self.batch)
        symmetries = game.symmetries()
        symmetry = symmetries[rng.integers(len(symmetries))]
        states = np.ascontiguousarray(self.states[rows][:, symmetry.state])
        actions = np.argsort(symmetry.action)[self.actions[rows]]
        target = self.target(frozen, states, actions)
        q, value = q_values(self.network, game, states, self.features)
        taken, best = q[np.arange(len(rows)), actions], q.detach().amax(dim=1)
        loss = ((taken - target) ** 2).mean() + ((value - best) ** 2).mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def target(self, frozen, states, actions):
        """Return the result for the mover, or else the frozen network's value of the best reply."""
        game, after = self.game, self.game.step_batch(states, actions)
        survey = game.survey(after)
        for_first, going = survey.result.copy(), survey.open
        if going.any():
            reply = q_values(self.network, game, after[going], self.features)[0].argmax(dim=1)
            later = q_values(frozen, game, after[going], self.features)[0]
            for_first[going] = later[np.arange(len(reply)), reply].numpy() * survey.sign[going]
        return torch.from_numpy(0.95 * for_first * game.survey(states).sign)
