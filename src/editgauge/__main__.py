"""`python -m editgauge`."""

from editgauge.cli import main

main()
