"""Grow a run's network: at `init_from`, and when a callback asks for it."""

from typing import TYPE_CHECKING

from azero.base.arrays import Array, derive_seed, nest, unnest
from azero.learners.learner import Learner
from azero.net.checkpoint import Checkpoint
from azero.net.settings import NetConfig
from azero.run.state import State

if TYPE_CHECKING:
    from azero.net.growth import Growth


def first_weights(origin: Checkpoint, learner: Learner) -> dict[str, Array]:
    """Return the weights of `init_from`, in the size that the run's settings ask for."""
    old, new = origin.about.network, learner.setup.config.net
    if old is None or (old.blocks, old.channels) == (new.blocks, new.channels):
        return origin.weights
    learner.grow(new)  # it may refuse
    return _growth(old, new, learner)(origin.weights)


def grow(state: State, learner: Learner, net: NetConfig) -> None:
    """Bring all of a run's networks to a larger size. Each plays as before."""
    smaller = learner.network
    trained = unnest("trained", learner.state())
    growth = _growth(state.net, net, learner)
    learner.grow(net)
    state.progress.net_size = {"blocks": net.blocks, "channels": net.channels}
    state.progress.row |= {"net/blocks": net.blocks, "net/channels": net.channels}
    state.latest_weights = growth(state.latest_weights)
    state.best_weights = growth(state.best_weights)
    for rival in dict.fromkeys(key.partition("/")[0] for key in state.rival_weights):
        state.rival_weights |= nest(rival, growth(unnest(rival, state.rival_weights)))
    trainer = learner.built_in_trainer
    grown = nest("trained", growth(trained) if trained else {})
    trainer.restore(state.latest_weights, trainer.state() | grown)
    frozen = {name for name, weight in smaller.named_parameters() if not weight.requires_grad}
    for name, weight in learner.network.named_parameters():
        weight.requires_grad_(name not in frozen)
    learner.adopt_edits(state.latest_weights)


def _growth(old: NetConfig, new: NetConfig, learner: Learner) -> "Growth":
    from azero.net.growth import Growth

    setup = learner.setup
    seed = derive_seed(setup.config.seed, "growth", new.blocks, new.channels)
    return Growth(old, new, setup.games[0], seed)
