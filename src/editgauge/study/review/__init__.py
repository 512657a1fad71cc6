"""One reviewer's labels of a random sample of a run: by page, by table, or from a study."""
