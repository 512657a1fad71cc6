"""`study analyze`: what the votes show, and how well metrics agree with them."""
