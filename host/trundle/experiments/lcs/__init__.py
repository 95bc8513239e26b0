"""The experiments of Stafylopatis and Blekas (1998)."""
