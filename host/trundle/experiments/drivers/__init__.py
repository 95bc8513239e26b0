"""Other ways to drive the same rover under the same reflex, to set beside the evolved rules."""
