"""Undoing the drift of editors that redraw the whole frame, and reporting it."""
