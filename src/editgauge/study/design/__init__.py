"""`study new`: the protocol, the pictures, and who sees what."""
