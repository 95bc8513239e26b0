"""Train a small rover to drive, read its rules, and put them on the board."""
