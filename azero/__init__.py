"""AlphaZero for research and teaching.

The names in `__init__.pyi`, and those of `azero.envs`, are the public Python interface. All else is
private. They load on first use, so that importing azero stays quick.

To read the algorithm, start at `learners/alphazero/learner.py`. A package imports only those before
it here: base, games, net, inference, search, agents, workers, envs, learners or arena, config, run,
reports, frontends, api, cli.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
