"""Blind studies with people: the protocol, the votes, and what they show."""
