"""k in a row: its rules, their kernels, and its solver."""
