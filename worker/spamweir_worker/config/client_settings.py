"""Which of kafka-python's settings the operator may pass through, and their types."""

import difflib
import re
from fnmatch import fnmatchcase

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from spamweir.errors import UserError

DEFAULTS = (
    KafkaProducer.DEFAULT_CONFIG | KafkaAdminClient.DEFAULT_CONFIG | KafkaConsumer.DEFAULT_CONFIG
)

REFUSED = {
    "a secret comes from a variable or a file, never from a flag": "*password* sasl_jaas_config",
    "use --bootstrap-servers": "bootstrap_servers",
    "use --compression-type": "compression_type",
    "use --group": "group_id",
    "use --start-from": "auto_offset_reset",
    "use --guarantee": "transactional_id",
    "use --security-protocol": "security_protocol",
    "TLS and SASL are set with the --ssl-* and --sasl-* flags": "ssl_* sasl_*",
    "use proxy_url": "socks5_proxy",
    "it could break the guarantee": (
        "acks allow_auto_create_topics api_version enable_auto_commit enable_idempotence "
        "enable_incremental_fetch_sessions group_instance_id isolation_level "
        "max_in_flight_requests_per_connection partition_assignment_strategy retries"
    ),
    "spamweir sizes its fetches by itself": "fetch_max_bytes max_poll_records",
    "it would do nothing in spamweir": (
        "*_buffer_bytes *serializer auto_commit_interval_ms batch_size check_crcs "
        "consumer_timeout_ms exclude_internal_topics linger_ms metric* partitioner"
    ),
    "it takes a Python object": "*_callback kafka_client selector socket_options",
}
"""Each reason, with patterns for the names that it covers. The first match counts."""


def parse_client_setting(pair: str) -> tuple[str, object]:
    """Read NAME=VALUE. An error never shows the value, which may be a secret."""
    if not (found := re.fullmatch(r"\s*([\w.-]+)\s*=\s*(\S.*?)\s*", pair, re.DOTALL)):
        raise UserError("--client-setting takes NAME=VALUE, such as session.timeout.ms=30000.")
    written, value = found.groups()
    name = re.sub("[.-]", "_", written.lower())
    if reason := _refusal_reason(name):
        raise UserError(f"--client-setting {written} is refused: {reason}.")
    if name not in DEFAULTS:
        hint = "".join(f" Is it {each}?" for each in difflib.get_close_matches(name, allowed(), 1))
        raise UserError(f"--client-setting {written} is not a setting of kafka-python.{hint}")
    if name == "proxy_url" and "@" in value:
        raise UserError(f"--client-setting {written} is refused: it holds a login.")
    if name == "proxy_url" and not re.fullmatch(r"(socks5h?|http)://[^/]+:\d+/?", value):
        raise UserError(f"--client-setting {written} takes socks5://host:port or http://host:port.")

    if isinstance(DEFAULTS[name], int):
        if not re.fullmatch("[0-9]{1,10}", value) or not 0 < int(value) < 2**31:
            raise UserError(f"--client-setting {written} takes a whole number, 1 to {2**31 - 1}.")
        return name, int(value)
    return name, value


def allowed() -> list[str]:
    return sorted(name for name in DEFAULTS if not _refusal_reason(name))


def _refusal_reason(name: str) -> str | None:
    for reason, patterns in REFUSED.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns.split()):
            return reason
    return None
