# PUCT, as in AlphaZero. In self-play it adds Dirichlet noise at the root.
name: puct
