"""The genetic algorithms, which all run on the host."""
