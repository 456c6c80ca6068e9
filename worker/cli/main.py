"""The `spamweir` program: its commands, and errors as one line."""

import sys

import typer

from trainer.errors import UserError
from worker.cli.broker import broker
from worker.cli.classify import classify
from worker.cli.demo import demo
from worker.cli.evaluate import evaluate
from worker.cli.explain import explain
from worker.cli.train import train

app = typer.Typer(
    help="A spam filter that runs beside Kafka and keeps learning from users' reports.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo)
app.command()(broker)
app.command()(train)
app.command()(classify)
app.command()(explain)
app.command()(evaluate)


def main() -> None:
    try:
        app()
    except UserError as error:
        sys.exit(f"spamweir: {error}")
