"""The `spamweir` program: its commands, and errors as one line."""

import sys

import typer

from trainer.errors import UserError
from worker.cli.broker import broker
from worker.cli.demo import demo

app = typer.Typer(
    help="A spam filter that runs beside Kafka and keeps learning from users' reports.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(broker)


def main() -> None:
    try:
        app()
    except UserError as error:
        sys.exit(f"spamweir: {error}")
