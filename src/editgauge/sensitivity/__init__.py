"""`sensitivity`: how far a ranking depends on choices that could have been made otherwise."""
