"""A vision-language model as a metric: what it is asked, and how its reply is read."""
