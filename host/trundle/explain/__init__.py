"""What a policy does, in words, and on recorded ranges."""
