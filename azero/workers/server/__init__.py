"""A GPU's inference server, and the workers' link to it."""
