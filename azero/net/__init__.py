"""The network with its heads, and its checkpoint file."""
