"""The experiments of Theodoridis and Hu (2006), and ours on routes."""
