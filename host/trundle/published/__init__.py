"""The systems of Stafylopatis and Blekas (1998) as published, and the paper's experiments."""

from trundle.published.genetics import Breeding, breed, random_policy

__all__ = ["Breeding", "breed", "random_policy"]
