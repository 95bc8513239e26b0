"""Learning on the rover: it drives, and the host breeds its next rules."""
