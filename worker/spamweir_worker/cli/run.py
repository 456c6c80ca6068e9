"""`spamweir run`."""

from spamweir_worker.cli.options import with_settings
from spamweir_worker.config.settings import Settings


@with_settings
def run(settings: Settings) -> None:
    """Run the worker: score messages, publish verdicts and learn from reports.

    Each flag is also a variable: --input-topic is SPAMWEIR_INPUT_TOPIC.
    """
    from spamweir_worker.service import serve

    serve(settings)
