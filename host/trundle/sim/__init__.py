"""The simulator: a rover's body and sensors on a ground, driven by the core's own code."""
