"""Best of N: choosing among a system's seeds."""
