"""From `learner=NAME` or `learner=module.Class` to a Learner."""

import pkgutil
from collections.abc import Mapping
from functools import partial
from typing import Any

from azero.base.attributes import build_and_watch
from azero.base.errors import InputError
from azero.base.parts import refuse_unused_methods
from azero.base.plugins import instantiate, load_target
from azero.learners.kind import learner_kinds
from azero.learners.learner import Learner, Setup


def make_learner(name: str, arguments: Mapping[str, Any], setup: Setup) -> Learner:
    """Build a run's learner. `arguments` are for the user's own class."""
    kind = learner_kinds().get(name)
    if kind is None:
        refuse_unused_methods(_own_class(name), Learner)
        return build_and_watch(partial(instantiate, name, setup, keywords=arguments))
    try:
        return pkgutil.resolve_name(kind.learner)(setup)
    except ImportError:
        if not kind.extra:
            raise
        raise InputError(
            f"learner={name} needs the {kind.extra} extra. "
            f'In a clone of azero: pip install ".[{kind.extra}]"'
        ) from None


def has_own_player(name: str) -> bool:
    """Tell whether a learner's weights are no `net`, so that only its own player can play them."""
    kind = learner_kinds().get(name) or _own_class(name)
    return kind.player is not None


def _own_class(name: str) -> type[Learner]:
    own = load_target(name)
    if not (isinstance(own, type) and issubclass(own, Learner)):
        raise InputError(f"{name} is not a learner. Derive it from azero.Learner.")
    return own
