"""The public Python interface. `azero.__all__` lists it, and the manual describes it."""
