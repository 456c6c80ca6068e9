import io

from rich.console import Console

from spamweir_worker.dev.demo.schedule import DemoMessage
from spamweir_worker.dev.demo.stack import Stack
from spamweir_worker.dev.demo.tally import ScoredMessage, Tally
from spamweir_worker.dev.demo.view import live_view


def test_the_live_view_fits_a_small_terminal_and_acts_on_nothing_in_a_message():
    tally = Tally()
    text = "[bold]hi[/bold] \x1b[2J\n" + "很长" * 200
    for _ in range(50):
        tally.add(ScoredMessage(DemoMessage(text, is_spam=True, campaign=0), "ham", 0.1))
    console = Console(file=io.StringIO(), width=80, color_system=None)
    console.print(live_view(tally, Stack("127.0.0.1:1", 2, None, None), "a file", height=24))
    screen = console.file.getvalue()
    assert r"[bold]hi[/bold] \x1b[2J 很长" in screen
    assert "\x1b" not in screen
    assert len(screen.splitlines()) <= 24
