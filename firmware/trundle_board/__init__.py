"""The firmware: drivers, the control loop, the link and storage."""

import gc

# Collecting often while the modules load keeps them packed, which leaves room for the big arrays.
gc.threshold(4096)

# From the bottom up, since each import within another takes more of the board's small stack.
for name in ("lcs_learning", "reflex", "layers", "pilot", "particles", "guide", "errand", "image"):
    __import__("trundle_core." + name)
