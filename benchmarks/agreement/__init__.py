"""How well the scores agree with people, on every rated and ranked set."""
