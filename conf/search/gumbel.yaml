# Gumbel search (Danihelka et al., 2022). It improves the policy with as few as 16 simulations.
name: gumbel
