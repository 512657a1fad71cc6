"""What shows along a mask's edge."""
