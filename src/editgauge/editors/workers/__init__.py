"""Files that run in the model's own environment. They import nothing from editgauge."""
