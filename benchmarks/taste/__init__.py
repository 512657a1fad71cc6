"""What a model judge and calibration gain, on people's ratings and on simulated votes."""
