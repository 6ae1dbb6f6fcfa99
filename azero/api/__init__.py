"""The public Python interface. `azero.__all__` lists it, and `docs/api.md` describes it."""
