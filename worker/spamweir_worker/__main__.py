"""`python -m spamweir_worker` is the `spamweir` program."""

from spamweir_worker.cli.main import main

main()
