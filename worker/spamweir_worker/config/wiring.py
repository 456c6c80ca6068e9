"""The settings on which all workers of a group must agree, since they share one model."""

from typing import Self

import msgspec

from spamweir.messages import digest
from spamweir_worker.config.fields import flag_name
from spamweir_worker.config.settings import FormatName, Settings

CODE_BYTES = 4


class Wiring(msgspec.Struct, frozen=True, omit_defaults=True):
    """A worker's topics and format. Each field has the name of its setting."""

    input_topic: str
    output_topic: str
    feedback_topic: str
    format: FormatName
    text_field: tuple[str, ...] | None = None
    id_field: str | None = None
    ham_topic: str | None = None
    unsure_topic: str | None = None
    spam_topic: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        cluster, given = settings.cluster, settings.input
        has_fields = given.format == "json"
        return cls(
            cluster.input_topic,
            cluster.output_topic,
            cluster.feedback_topic,
            given.format,
            given.text_field if has_fields else None,
            given.id_field if has_fields else None,
            *settings.forwarding.topics,
        )

    @property
    def code(self) -> str:
        """What `--move-from` takes. It names one wiring, so a flag left behind permits no other."""
        return digest(msgspec.json.encode(self).decode())[:CODE_BYTES].hex()

    def differences(self, other: "Wiring") -> dict[str, str]:
        """For each setting that differs, a phrase such as "--format json, not text"."""
        ours, theirs = msgspec.structs.asdict(self), msgspec.structs.asdict(other)
        if self.format != other.format:  # The fields differ only because the format does.
            del ours["text_field"], ours["id_field"]
        return {
            name: f"{flag_name(name)} {_shown(value)}, not {_shown(theirs[name])}"
            for name, value in ours.items()
            if value != theirs[name]
        }


def _shown(value: str | tuple[str, ...] | None) -> str:
    return " ".join(value) if isinstance(value, tuple) else value or "(none)"
