"""`python -m worker` is the `spamweir` program."""

from worker.cli.main import main

main()
