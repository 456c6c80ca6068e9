"""Telling the client's errors apart: those that pass, and those the operator must mend."""

from collections.abc import Iterator
from contextlib import contextmanager

from kafka.errors import (
    AuthorizationError,
    KafkaConfigurationError,
    KafkaError,
    SaslAuthenticationFailedError,
)

from trainer.errors import UserError

FINAL = (AuthorizationError, KafkaConfigurationError, SaslAuthenticationFailedError)


def raise_if_final(error: KafkaError) -> None:
    if isinstance(error, FINAL):
        raise UserError(f"Kafka refused: {describe(error)}") from None


@contextmanager
def as_user_errors() -> Iterator[None]:
    """For commands, which do not wait for Kafka to come back."""
    try:
        yield
    except KafkaError as error:
        raise_if_final(error)
        raise UserError(f"Kafka failed: {describe(error)}") from None


def describe(error: KafkaError) -> str:
    return str(error)
