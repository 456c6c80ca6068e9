"""`spamweir run`."""

import typer

from spamweir_worker.cli.options import require_named_topics, with_settings
from spamweir_worker.config.settings import Settings


@with_settings
def run(context: typer.Context, settings: Settings) -> None:
    """Run the worker: score messages, publish verdicts and learn from reports.

    Each flag is also a variable: --input-topic is SPAMWEIR_INPUT_TOPIC.
    """
    require_named_topics(context, "output_topic", "feedback_topic")
    from spamweir_worker.service import serve

    serve(settings)
