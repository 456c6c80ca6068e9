"""What the operator can set.

Each field is a flag and a `SPAMWEIR_*` variable. Each class's docstring is a heading in `--help`.
"""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from spamweir.errors import UserError
from spamweir.model.verdicts import Budget, Thresholds
from spamweir.reports import MAX_LESSONS
from spamweir_worker.config.connection import Connection
from spamweir_worker.config.fields import as_percentage, setting

KAFKA_NAME = re.compile(r"(?!\.\.?$)[A-Za-z0-9._-]{1,249}")
ADDRESS = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:(?P<port>\d{1,5}))?")
FIELD_NAME = re.compile(r'[^"\\\x00-\x1f]+')  # What msgspec can look for.
PERCENTAGE = re.compile(r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*%\s*")
MAX_PORT = 65_535

FormatName = Literal["json", "text", "email"]
"""The keys of `formats.registry.DECODERS`, listed here so that `--help` loads no decoder."""


@dataclass(frozen=True)
class Cluster:
    """Kafka and its topics"""

    bootstrap_servers: str = setting("localhost:9092", "Brokers as host:port, comma-separated.")
    group: str = setting("spamweir", "Consumer group, and the prefix of spamweir's own topics.")
    input_topic: str = setting("messages", "Where messages come from.")
    output_topic: str = setting("verdicts", "Where verdicts go.")
    feedback_topic: str = setting("feedback", "Where users' reports come from.")
    connection: Connection = field(default_factory=Connection)

    def __post_init__(self) -> None:
        for server in self.servers:
            address = ADDRESS.fullmatch(server)
            if not address or not 0 < int(address["port"] or 1) <= MAX_PORT:
                raise UserError("--bootstrap-servers takes host:port, or several with commas.")
        if not KAFKA_NAME.fullmatch(self.group):
            raise UserError(f"--group takes letters, digits, '.', '_' and '-', not {self.group!r}.")
        _check_topics(self.topics)

    @property
    def servers(self) -> list[str]:
        return [server.strip() for server in self.bootstrap_servers.split(",")]

    @property
    def control_topic(self) -> str:
        return f"{self.group}.control"

    @property
    def model_topic(self) -> str:
        return f"{self.group}.model"

    @property
    def dead_letter_topic(self) -> str:
        return f"{self.group}.dead-letters"

    @property
    def learner_group(self) -> str:
        return f"{self.group}.learner"

    @property
    def topics(self) -> list[str]:
        own = [self.control_topic, self.model_topic, self.dead_letter_topic]
        return [self.input_topic, self.output_topic, self.feedback_topic, *own]


@dataclass(frozen=True)
class Input:
    """Messages"""

    format: FormatName = setting("json", "What a record's value holds.")  # noqa: RUF009
    text_field: tuple[str, ...] = setting(
        ("text",), "JSON field with the text, as a dotted path. Repeat it to join several."
    )
    id_field: str = setting("id", "JSON field that is copied into the verdict as its id.")
    start_from: Literal["earliest", "latest"] = setting("earliest", "Where a new group starts.")

    def __post_init__(self) -> None:
        paths = [*self.text_field, self.id_field]
        for index, path in enumerate(paths):
            if not all(map(FIELD_NAME.fullmatch, path.split("."))):
                raise UserError(f"{path!r} is not a field name or a dotted path like body.text.")
            others = paths[:index] + paths[index + 1 :]
            if any(other == path or other.startswith(f"{path}.") for other in others):
                raise UserError(f"--text-field and --id-field name {path!r} more than once.")


@dataclass(frozen=True)
class ThresholdSettings:
    """Thresholds"""

    ham_threshold: float = setting(Thresholds.ham, "A score below this is ham.")
    spam_threshold: float | None = setting(
        None, "A score above this is spam. It overrides --max-good-blocked."
    )
    # None tells a command that no budget was given, so that it can use the live model's threshold.
    max_good_blocked: str | None = setting(
        None,
        "The share of good messages that may be blocked. It sets the spam threshold.",
        metavar="PERCENT",
        show_default=as_percentage(Budget.max_good_blocked),
    )

    def __post_init__(self) -> None:
        self.thresholds()  # These raise if a value is out of range.
        self.budget()

    def budget(self) -> Budget:
        if self.max_good_blocked is None:
            return Budget(fixed_threshold=self.spam_threshold)
        # A bare 0.3 could mean 0.3% or 30%, and the wrong guess would block good messages.
        if not (percentage := PERCENTAGE.fullmatch(self.max_good_blocked)):
            raise UserError(
                "--max-good-blocked takes a number with a percent sign, such as 0.3%, "
                f"not {self.max_good_blocked!r}."
            )
        return Budget(float(Decimal(percentage[1]) / 100), self.spam_threshold)

    def thresholds(self, of_model: float = Thresholds.spam) -> Thresholds:
        """With the model's spam threshold, unless `--spam-threshold` fixes another."""
        fixed = self.spam_threshold
        return Thresholds(self.ham_threshold, of_model if fixed is None else fixed)


@dataclass(frozen=True)
class Forwarding:
    """Forwarding the original records"""

    ham_topic: str | None = setting(None, "Forward ham here, and whatever has no topic of its own.")
    unsure_topic: str | None = setting(None, "Forward unsure and unscorable records here.")
    spam_topic: str | None = setting(None, "Forward spam here.")
    drop_spam: bool = setting(False, "Forward spam nowhere.")

    def __post_init__(self) -> None:
        if not self.ham_topic:
            if self.unsure_topic or self.spam_topic or self.drop_spam:
                raise UserError("Forwarding needs --ham-topic, or good messages would go nowhere.")
        elif bool(self.spam_topic) == self.drop_spam:
            raise UserError("With --ham-topic, give either --spam-topic or --drop-spam.")

    @property
    def topics(self) -> tuple[str | None, str | None, str | None]:
        """The topic for each of `VERDICTS`."""
        return self.ham_topic, self.unsure_topic or self.ham_topic, self.spam_topic


@dataclass(frozen=True)
class Settings:
    """The worker"""

    cluster: Cluster = field(default_factory=Cluster)
    input: Input = field(default_factory=Input)
    threshold_settings: ThresholdSettings = field(default_factory=ThresholdSettings)
    forwarding: Forwarding = field(default_factory=Forwarding)
    guarantee: Literal["exactly-once", "at-least-once"] = setting(
        "exactly-once", "at-least-once serves brokers that have no transactions."
    )
    explain: bool = setting(False, "Copy the most telling words into spam and unsure verdicts.")
    grace_seconds: float = setting(
        3600, "How long a message goes unreported before it may count as ham.", min=0, max=10**7
    )
    max_lessons: int = setting(MAX_LESSONS, "Beyond this many, old lessons are evicted.", min=100)
    move_from: str | None = setting(
        None,
        "Change the group's topics or format on purpose. The worker's refusal gives the code.",
        metavar="CODE",
    )
    http_host: str = setting("127.0.0.1", "Address for /metrics, /healthz and /readyz.")
    http_port: int = setting(8000, "Port for the same.", min=0, max=MAX_PORT)
    log_level: Literal["debug", "info", "warning", "error"] = setting("info", "What to log.")

    def __post_init__(self) -> None:
        if math.isnan(self.grace_seconds):  # It passes the flag's own bounds.
            raise UserError("--grace-seconds takes a number.")
        _check_topics([*self.cluster.topics, *set(filter(None, self.forwarding.topics))])

    @property
    def exactly_once(self) -> bool:
        return self.guarantee == "exactly-once"


def _check_topics(names: list[str]) -> None:
    for name in names:
        if not KAFKA_NAME.fullmatch(name):
            raise UserError(
                f"A topic name is up to 249 letters, digits, '.', '_' and '-', not {name!r}."
            )
        if names.count(name) > 1:
            raise UserError(f"Topic {name} is given two jobs, and each needs a topic of its own.")
