"""How well a review's corrected rates hold, on simulated labels and on real ratings."""
