"""Finding the surface that an instruction names, for tasks without a mask."""
