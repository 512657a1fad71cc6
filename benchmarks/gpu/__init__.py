"""Whether a GPU gives the CPU's scores, and how much sooner."""
