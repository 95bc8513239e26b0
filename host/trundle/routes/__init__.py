"""Learning routes with Fuzzy Sarsa(λ), and the experiments that measure it."""
