"""The papers' experiments, and rival drivers. The product does not depend on them."""
