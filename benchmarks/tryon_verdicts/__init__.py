"""Whether `tryon` tells real try-ons from spoiled ones, treats bodies alike, and finds garments."""
