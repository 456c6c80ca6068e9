"""What the demo sends: a labelled corpus, shuffled, with a new spam campaign in its second half."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

# Model-written, like the campaigns: it shows the mechanism and measures nothing.
SAMPLE = Path(__file__).with_name("sample.tsv")

STAGES = 5
CAMPAIGN_SIZE = 30
CAMPAIGN_START = 0.55
PASS_SECONDS = 30
MAX_RATE = 1000

# Scams that read like chat. Each {a|b} is a choice, so that copies differ.
CAMPAIGNS = (
    "{Hi|Hey|Hello} {Mum|Dad}, {I dropped|I broke|I lost} my phone so I'm on a friend's. "
    "Can you lend me {some money|a bit|something} for the rent {today|tonight}? I'll pay you back",
    "{妈|爸|姐}，我手机{坏了|丢了|摔了}，这是同学的号。{明天|下午|今晚}要交培训费，你先帮我转给老师吧",
    "{Sorry|Hi|Morning}, are you at your desk? I'm stuck in a meeting and need {two|three|five} "
    "vouchers for a client. Could you get them {for me|quietly}? I'll explain later",
    "{小王|小李|小张}，我在开会不方便接电话，{有笔款|有个合同}比较急，你先垫一下，{明天|回头}还给你",
)
_CHOICE = re.compile(r"\{(.*?)\}")
_CHINESE = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class DemoMessage:
    """A message that the demo sends. `is_spam` is None for one that the viewer sent.

    `stage` is which fifth of the first pass it is in, and None in a replay or a campaign.
    """

    text: str
    is_spam: bool | None
    stage: int | None = None
    campaign: int | None = None


class MessageSchedule:
    def __init__(self, texts: Sequence[str], is_spam: Sequence[bool]) -> None:
        self._rows = list(zip(texts, is_spam, strict=True))
        self._random = random.Random(0)
        mostly_chinese = 2 * sum(bool(_CHINESE.search(text)) for text in texts) > len(texts)
        self._first_campaign = int(mostly_chinese)
        self.pass_size = len(self._rows) + CAMPAIGN_SIZE
        self.rate = min(self.pass_size / PASS_SECONDS, MAX_RATE)

    def __iter__(self) -> Iterator[DemoMessage]:
        """Pass after pass, without end. Each has a campaign of its own."""
        for number in count():
            yield from self._pass(number)

    def _pass(self, number: int) -> list[DemoMessage]:
        self._random.shuffle(self._rows)
        size = len(self._rows)
        timed = [
            (row / size, DemoMessage(text, is_spam, None if number else row * STAGES // size))
            for row, (text, is_spam) in enumerate(self._rows)
        ]
        template = CAMPAIGNS[(self._first_campaign + number) % len(CAMPAIGNS)]
        for copy in range(CAMPAIGN_SIZE):
            text = _CHOICE.sub(lambda choice: self._random.choice(choice[1].split("|")), template)
            moment = CAMPAIGN_START + (1 - CAMPAIGN_START) * copy / CAMPAIGN_SIZE
            timed.append((moment, DemoMessage(text, is_spam=True, campaign=number)))
        return [message for _, message in sorted(timed, key=lambda pair: pair[0])]
