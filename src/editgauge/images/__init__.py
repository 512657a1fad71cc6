"""Reading, resizing and converting images and masks."""
