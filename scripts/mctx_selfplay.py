"""Print the moves per second of mctx + pgx on Connect Four: `python mctx_selfplay.py SECONDS`.

The network has the tower and the heads of azero's, with random weights. The whole move is one
compiled function, and its compilation is not timed.
"""

import sys
import time
from typing import Any

import jax
import jax.numpy as jnp
import mctx
import pgx
from pgx.experimental import auto_reset

BLOCKS, CHANNELS, SIMULATIONS, GAMES = 3, 32, 32, 256
GAME = pgx.make("connect_four")


def new_weights() -> list[Any]:
    """Return the stem, the tower, the policy head and the two layers of the value head."""
    shapes: list[tuple[int, ...]] = [
        (3, 3, 2, CHANNELS),
        *[(3, 3, CHANNELS, CHANNELS)] * (2 * BLOCKS),
    ]
    shapes += [(CHANNELS, 1), (2 * CHANNELS, 2 * CHANNELS), (2 * CHANNELS, 1)]
    draw, keys = (
        jax.nn.initializers.lecun_normal(),
        jax.random.split(jax.random.key(0), len(shapes)),
    )
    return [(draw(key, s), jnp.zeros(s[-1])) for key, s in zip(keys, shapes, strict=True)]


def network(weights: list[Any], state: Any) -> tuple[Any, Any]:
    """Return the legal moves' logits, and the value."""

    def layer(x: Any, index: int) -> Any:
        weight, bias = weights[index]
        if weight.ndim == 2:
            return x @ weight + bias
        layout = "NHWC", "HWIO", "NHWC"
        return jax.lax.conv_general_dilated(x, weight, (1, 1), "SAME", None, None, layout) + bias

    x = jax.nn.relu(layer(state.observation.astype(jnp.float32), 0))
    for first in range(1, 2 * BLOCKS, 2):
        x = jax.nn.relu(x + layer(jax.nn.relu(layer(x, first)), first + 1))
    pooled = jnp.concatenate([x.mean((1, 2)), x.max((1, 2))], axis=1)
    value = jnp.tanh(layer(jax.nn.relu(layer(pooled, -2)), -1))[:, 0]
    return jnp.where(state.legal_action_mask, layer(x, -3).mean((1, 3)), -1e9), value


def expand(weights: list[Any], key: Any, action: Any, state: Any) -> tuple[Any, Any]:
    """Step the games for the search, and evaluate where they arrive."""
    after = jax.vmap(GAME.step)(state, action)
    logits, value = network(weights, after)
    going = 1.0 - after.terminated
    reward = after.rewards[jnp.arange(GAMES), state.current_player]
    output = mctx.RecurrentFnOutput(
        reward=reward, discount=-going, prior_logits=logits, value=value * going
    )
    return output, after


def move(weights: list[Any], state: Any, key: Any) -> tuple[Any, Any]:
    """Search every game, and play. A game that ends starts again."""
    key, for_search, for_games = jax.random.split(key, 3)
    logits, value = network(weights, state)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    found = mctx.gumbel_muzero_policy(
        weights,
        for_search,
        root,
        expand,
        SIMULATIONS,
        invalid_actions=~state.legal_action_mask,
        max_num_considered_actions=GAME.num_actions,
    )
    step = jax.vmap(auto_reset(GAME.step, GAME.init))
    return step(state, found.action, jax.random.split(for_games, GAMES)), key


def moves_per_second(seconds: float) -> float:
    """Play for `seconds`, after two moves of warm-up."""
    weights, key = new_weights(), jax.random.key(1)
    state = jax.vmap(GAME.init)(jax.random.split(key, GAMES))
    compiled = jax.jit(move)
    for _ in range(2):
        state, key = jax.block_until_ready(compiled(weights, state, key))
    began, moves = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        state, key = jax.block_until_ready(compiled(weights, state, key))
        moves += GAMES
    return moves / (time.perf_counter() - began)


if __name__ == "__main__":
    print(moves_per_second(float(sys.argv[1])))
