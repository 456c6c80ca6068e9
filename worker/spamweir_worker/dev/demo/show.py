"""Runs the demo from start to summary."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from rich.console import Console
from rich.live import Live

from spamweir.datasets import Corpus
from spamweir_worker.config.settings import Cluster
from spamweir_worker.dev.demo import view
from spamweir_worker.dev.demo.schedule import MessageSchedule
from spamweir_worker.dev.demo.stack import Stack, running_stack
from spamweir_worker.dev.demo.tally import Tally
from spamweir_worker.dev.demo.users import Users

FRAME_SECONDS = 0.25
PROGRESS_SECONDS = 3


def show(corpus: Corpus, source: str, once: bool, console: Console) -> None:
    """Plays until Ctrl-C or, with `once` or no terminal, for one pass. Then prints a summary."""
    schedule = MessageSchedule(corpus.texts, corpus.is_spam.tolist())
    endless = console.is_interactive and not once
    tally = Tally()
    with (
        suppress(KeyboardInterrupt),
        running_stack(console.print) as stack,
        closing(Users(Cluster(stack.address), tally)) as users,
    ):
        steps = users.play(islice(schedule, None if endless else schedule.pass_size), schedule.rate)
        if console.is_interactive:
            _draw(steps, tally, stack, source, console)
        else:
            console.print(view.addresses(stack), soft_wrap=True)
            for _ in _every(PROGRESS_SECONDS, steps, stack):
                console.print(view.progress(tally), soft_wrap=True)
    if tally.verdicts:
        console.print(view.summary(tally, source))


def _draw(steps: Iterator[None], tally: Tally, stack: Stack, source: str, console: Console) -> None:
    with Live(console=console, auto_refresh=False, screen=True) as live:
        for _ in _every(FRAME_SECONDS, steps, stack):
            live.update(view.live_view(tally, stack, source, console.height), refresh=True)


def _every(seconds: float, steps: Iterator[None], stack: Stack) -> Iterator[None]:
    """Takes steps for as long as the worker lives, and yields every so many seconds."""
    last = time.monotonic()
    for _ in steps:
        stack.check()
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            yield
