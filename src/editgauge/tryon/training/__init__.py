"""Training an adapter by flow matching, on exactly the canvases that the pipeline makes."""
