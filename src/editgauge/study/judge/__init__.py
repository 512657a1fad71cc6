"""`study judge`: a vision-language model as one more rater."""
