"""AlphaZero on mctx + pgx, for Connect Four: `MINUTES SHARES POSITIONS`.

It trains for MINUTES on a GPU or all cores. It prints as JSON its mistakes in POSITIONS, with 32
simulations, after each of the SHARES of that time and at the end. To be a fair rival it has the
general methods that azero has: a replay window, mirrored samples, random openings, values from the
search, Muon, and a falling learning rate. Compiling is not charged to it.
"""

import csv
import json
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import optax

from azero.base.machine import core_count

jax.config.update("jax_num_cpu_devices", 1 + core_count())  # before any array is made

from benchmarks.programs.mctx_selfplay import GAME, network, new_weights, play, search  # noqa: E402

JUDGED_WITH, VALUE_WEIGHT = 32, 2.0


class Recipe(NamedTuple):
    """The settings. Most are those that won for azero."""

    blocks: int = 3
    channels: int = 32
    simulations: int = 8
    candidates: int = 4
    value_scale: float = 0.3
    rescale: bool = False
    games: int = 128
    moves: int = 24
    opening_plies: int = 12
    td_lambda: float = 0.9
    window: float = 0.25
    batch: int = 128
    reuse: float = 2.0
    lr: float = 4e-3
    weight_decay: float = 0.05
    seed: int = 0


class Samples(NamedTuple):
    """Searched positions, and what the network is to say about them."""

    observation: Any
    legal: Any
    policy: Any
    value: Any


def self_play(recipe: Recipe, weights: Any, games: Any, key: Any) -> tuple[Any, Samples]:
    """Make `recipe.moves` moves in each game. `games` has their states and their openings' ends."""
    scales = {"value_scale": recipe.value_scale, "rescale_values": recipe.rescale}
    spread = partial(mctx.qtransform_completed_by_mix_value, **scales)
    options = {"qtransform": spread, "max_num_considered_actions": recipe.candidates}

    def turn(games: Any, key: Any) -> tuple[Any, Any]:
        state, random_until = games
        keys = jax.random.split(key, 4)
        found = search(weights, state, keys[0], recipe.simulations, **options)
        random = jax.random.categorical(keys[1], jnp.where(state.legal_action_mask, 0, -1e9))
        in_opening = state.observation.sum((1, 2, 3)) < random_until
        after = play(state, jnp.where(in_opening, random, found.action), keys[2])
        drawn = jax.random.randint(keys[3], (recipe.games,), 0, recipe.opening_plies + 1)
        tree = found.search_tree.summary()
        tried = (found.action_weights + 1e-9) * (tree.visit_counts > 0)
        value = (tried * tree.qvalues).sum(axis=1) / tried.sum(axis=1)
        reward = after.rewards[jnp.arange(recipe.games), state.current_player]
        samples = Samples(state.observation, state.legal_action_mask, found.action_weights, value)
        games = after, jnp.where(after.terminated, drawn, random_until)
        return games, (samples, reward, after.terminated, in_opening)

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        """TD(lambda). A random move says nothing about the position before it."""
        value, reward, ended, in_opening = step
        sequel = jnp.where(in_opening, value, jnp.where(ended, reward, -later))
        target = recipe.td_lambda * sequel + (1 - recipe.td_lambda) * value
        return target, target

    games, (samples, *steps) = jax.lax.scan(turn, games, jax.random.split(key, recipe.moves))
    _, values = jax.lax.scan(look_back, -samples.value[-1], (samples.value, *steps), reverse=True)
    samples = samples._replace(value=values)
    return games, jax.tree.map(lambda own: own.reshape(-1, *own.shape[2:]), samples)


def loss(weights: Any, batch: Samples) -> Any:
    """Cross-entropy on the policy, and squared error on the value."""
    logits, value = network(weights, batch.observation, batch.legal)
    cross_entropy = optax.softmax_cross_entropy(logits, batch.policy)
    return (cross_entropy + VALUE_WEIGHT * (value - batch.value) ** 2).mean()


def optimizer_of(recipe: Recipe) -> Any:
    """Return Muon for the tower and Adam for the rest. `learn` lowers the rate."""

    def as_matrix(weight: Any) -> Any:
        in_tower = weight.ndim == 4 and weight.shape[2] > 2
        return optax.contrib.MuonDimensionNumbers((0, 1, 2), 3) if in_tower else None

    return optax.contrib.muon(
        recipe.lr,
        beta=0.9,
        weight_decay=recipe.weight_decay,
        consistent_rms=0.2,
        muon_weight_dimension_numbers=partial(jax.tree.map, as_matrix),
    )


def learn(optimizer: Any, weights: Any, moments: Any, batch: Samples, share: float) -> Any:
    """Take one step, at this share of the learning rate."""
    updates, moments = optimizer.update(jax.grad(loss)(weights, batch), moments, weights)
    return jax.tree.map(lambda weight, update: weight + share * update, weights, updates), moments


def mirrored(samples: Samples) -> Samples:
    """Swap left and right."""
    observation, legal, policy, value = samples
    return Samples(observation[:, :, ::-1], legal[:, ::-1], policy[:, ::-1], value)


def train(recipe: Recipe, minutes: float) -> dict[float, Any]:
    """Return each iteration's weights, by the minutes that were spent until then.

    The clock starts after the second iteration, when all is compiled.
    XLA keeps little more than one core busy with each of its devices. So each core gets a device
    for self-play, and the trainer works on one more meanwhile. A GPU does both.
    """
    on_gpu = jax.default_backend() == "gpu"
    actors = jax.devices()[:1] if on_gpu else jax.devices("cpu")[1:]
    weights = new_weights(recipe.blocks, recipe.channels, recipe.seed)
    key, rng = jax.random.key(recipe.seed), np.random.default_rng(recipe.seed)
    start = jax.vmap(GAME.init)(jax.random.split(key, recipe.games)), np.zeros(recipe.games, "i4")
    games, optimizer = [start for _ in actors], optimizer_of(recipe)
    moments, step = optimizer.init(weights), jax.jit(partial(learn, optimizer))
    play_on, played = jax.jit(partial(self_play, recipe)), list[Samples]()
    steps = int(recipe.reuse * len(actors) * recipe.games * recipe.moves / recipe.batch)
    spent, began = 0.0, None
    history = {}
    while spent < 1:
        key, *keys = jax.random.split(key, 1 + len(actors))
        jobs = zip(games, keys, actors, strict=True)
        playing = [play_on(*jax.device_put((weights, *job), actor)) for *job, actor in jobs]
        if played:
            recent = played[-2 * len(actors) - int(recipe.window * len(played)) :]
            both = zip(*recent, *map(mirrored, recent), strict=True)
            window = Samples(*map(np.concatenate, both))
            for rows in rng.integers(len(window.value), size=(steps, recipe.batch)):
                batch = Samples(*(column[rows] for column in window))
                weights, moments = step(weights, moments, batch, min(1.0, 2.05 - 2 * spent))
            jax.block_until_ready(weights)
            began = began or time.perf_counter()
        games = [own for own, _ in playing]
        played += [jax.device_get(samples) for _, samples in playing]
        spent = (time.perf_counter() - began) / (60 * minutes) if began else 0.0
        history[spent * minutes] = weights
    return history


def mistake_rates(networks: list[Any], positions: Path) -> list[float]:
    """Search each position of a table with `position` and `best_moves`, as digits of columns."""
    rows = list(csv.DictReader(positions.read_text().splitlines()))
    columns = np.array([list(map(int, row["position"].ljust(42, "0"))) for row in rows]) - 1
    key = jax.random.key(0)
    state = jax.vmap(GAME.init)(jax.random.split(key, len(rows)))

    def unless_done(state: Any, column: Any) -> Any:
        return jax.lax.cond(column < 0, lambda: state, lambda: GAME.step(state, column))

    step = jax.jit(jax.vmap(unless_done))
    for ply in range(columns.shape[1]):
        state = step(state, columns[:, ply])
    choose = jax.jit(partial(search, simulations=JUDGED_WITH, gumbel_scale=0.0))
    rates = []
    for weights in networks:
        moves = zip(np.asarray(choose(weights, state, key).action) + 1, rows, strict=True)
        rates.append(float(np.mean([str(move) not in row["best_moves"] for move, row in moves])))
    return rates


def main(minutes: str, shares: str, positions: str) -> None:
    recipe = Recipe(games=1024, batch=512) if jax.default_backend() == "gpu" else Recipe()
    history = train(recipe, float(minutes))
    times = np.array(list(history))
    wanted = times[-1] * np.array([*map(float, shares.split(",")), 1])
    chosen = [float(times[abs(times - moment).argmin()]) for moment in wanted]
    rates = mistake_rates([history[moment] for moment in chosen], Path(positions))
    print(json.dumps([{"minutes": m, "mistakes": r} for m, r in zip(chosen, rates, strict=True)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
