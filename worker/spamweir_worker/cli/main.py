"""The `spamweir` program: its commands, and errors as one line."""

import sys

import typer

from spamweir.errors import UserError
from spamweir_worker.cli.broker import broker
from spamweir_worker.cli.classify import classify
from spamweir_worker.cli.demo import demo
from spamweir_worker.cli.evaluate import evaluate
from spamweir_worker.cli.explain import explain
from spamweir_worker.cli.forget import forget
from spamweir_worker.cli.model import model
from spamweir_worker.cli.report import report
from spamweir_worker.cli.run import run
from spamweir_worker.cli.schema import schema
from spamweir_worker.cli.status import status
from spamweir_worker.cli.tail import tail
from spamweir_worker.cli.train import train
from spamweir_worker.standard_streams import guarded_streams
from spamweir_worker.terminal import printable

app = typer.Typer(
    help="A spam filter that runs beside Kafka and keeps learning from users' reports.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run)
app.command()(demo)
app.command()(broker)
app.command()(train)
app.command()(classify)
app.command()(explain)
app.command()(evaluate)
app.command()(status)
app.command()(tail)
app.command()(report)
app.command()(forget)
app.command()(schema)
app.add_typer(model, name="model")


def main() -> None:
    try:
        with guarded_streams():
            sys.exit(app(standalone_mode=False))
    except UserError as error:
        sys.exit(f"spamweir: {printable(str(error))}")
    except OSError as error:  # Such as a full disk under the temporary folder.
        cause = ": ".join(str(each) for each in (error.filename, error.strerror or error) if each)
        sys.exit(f"spamweir: {printable(cause)}.")
    except typer.TyperException as error:
        if message := " ".join(error.format_message().split()):  # Empty after printing the help.
            print(f"spamweir: {printable(message)}", file=sys.stderr)
        sys.exit(error.exit_code)
