"""Print the moves per second of mctx + pgx on Connect Four, over so many `SECONDS`.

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


def new_weights(blocks: int = BLOCKS, channels: int = CHANNELS, seed: int = 0) -> list[Any]:
    """Return the stem, the tower, the policy head and the two layers of the value head."""
    shapes: list[tuple[int, ...]] = [
        (3, 3, 2, channels),
        *[(3, 3, channels, channels)] * (2 * blocks),
    ]
    shapes += [(channels, 1), (2 * channels, 2 * channels), (2 * channels, 1)]
    draw = jax.nn.initializers.lecun_normal()
    keys = jax.random.split(jax.random.key(seed), len(shapes))
    return [(draw(key, s), jnp.zeros(s[-1])) for key, s in zip(keys, shapes, strict=True)]


def network(weights: list[Any], observation: Any, legal: Any) -> tuple[Any, Any]:
    """Return the legal moves' logits, and the value."""

    def layer(x: Any, index: int) -> Any:
        weight, bias = weights[index]
        if weight.ndim == 2:
            return x @ weight + bias
        layout = "NHWC", "HWIO", "NHWC"
        return jax.lax.conv_general_dilated(x, weight, (1, 1), "SAME", None, None, layout) + bias

    x = jax.nn.relu(layer(observation.astype(jnp.float32), 0))
    for first in range(1, len(weights) - 3, 2):
        x = jax.nn.relu(x + layer(jax.nn.relu(layer(x, first)), first + 1))
    pooled = jnp.concatenate([x.mean((1, 2)), x.max((1, 2))], axis=1)
    value = jnp.tanh(layer(jax.nn.relu(layer(pooled, -2)), -1))[:, 0]
    return jnp.where(legal, layer(x, -3).mean((1, 3)), -1e9), value


def expand(weights: list[Any], key: Any, action: Any, state: Any) -> tuple[Any, Any]:
    """Step the games for the search, and evaluate where they arrive."""
    after = jax.vmap(GAME.step)(state, action)
    logits, value = network(weights, after.observation, after.legal_action_mask)
    going = 1.0 - after.terminated
    reward = after.rewards[jnp.arange(len(action)), state.current_player]
    output = mctx.RecurrentFnOutput(
        reward=reward, discount=-going, prior_logits=logits, value=value * going
    )
    return output, after


def search(weights: list[Any], state: Any, key: Any, simulations: int, **options: Any) -> Any:
    """Return what mctx's Gumbel search finds in every game."""
    logits, value = network(weights, state.observation, state.legal_action_mask)
    options.setdefault("max_num_considered_actions", GAME.num_actions)
    return mctx.gumbel_muzero_policy(
        weights,
        key,
        mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state),
        expand,
        simulations,
        invalid_actions=~state.legal_action_mask,
        **options,
    )


def play(state: Any, action: Any, key: Any) -> Any:
    """Step every game. One that ends starts again, but keeps its rewards."""
    step = jax.vmap(auto_reset(GAME.step, GAME.init))
    return step(state, action, jax.random.split(key, len(action)))


def move(weights: list[Any], state: Any, key: Any) -> tuple[Any, Any]:
    """Search every game, and play."""
    key, for_search, for_games = jax.random.split(key, 3)
    return play(state, search(weights, state, for_search, SIMULATIONS).action, for_games), key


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
