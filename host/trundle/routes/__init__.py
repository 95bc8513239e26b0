"""Learning routes with Fuzzy Sarsa(λ)."""
