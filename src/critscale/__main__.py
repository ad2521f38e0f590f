"""`python -m critscale`."""

from critscale.cli.main import main

main()
