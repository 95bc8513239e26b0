"""The firmware: drivers, the control loop, the link and storage."""

import gc

# Collecting often while the modules load keeps them packed, which leaves room for the big arrays.
gc.threshold(4096)
