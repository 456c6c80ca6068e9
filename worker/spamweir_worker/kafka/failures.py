"""Sorts kafka-python's errors into retriable and fatal, and describes them to the operator."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from kafka import errors
from kafka.errors import KafkaError

from spamweir.errors import UserError

WITHOUT_TRANSACTIONS = "run with --guarantee at-least-once"
NO_COORDINATOR = (
    "Kafka has no transaction coordinator. If that lasts, check that the cluster has as many "
    f"brokers as transaction.state.log.replication.factor, or {WITHOUT_TRANSACTIONS}"
)


class FatalError(KafkaError):
    """An error that only the operator can fix. Its argument is the sentence to show."""


class RetriableError(KafkaError):
    """An error that may go away by itself. Its argument is the sentence to show."""


class ClockError(RetriableError):
    """A topic refuses this replica's present time. Another replica's may pass."""


class TopicDeletedError(RetriableError):
    """The topic was deleted, and perhaps made again, so offsets that were read from it are void."""


# A refused login is not fatal here, because the password may have been rotated. The next client
# reads the password file again, and raises FatalError if the login still fails.
FATAL = (
    FatalError,
    errors.AuthorizationError,
    errors.IncompatibleBrokerVersion,
    errors.InvalidSessionTimeoutError,
    errors.InvalidTransactionTimeoutError,
    errors.KafkaConfigurationError,
)

SENTENCES = {
    errors.KafkaConnectionError | errors.NodeNotReadyError | errors.Cancelled: (
        "The connection to Kafka was lost"
    ),
    errors.KafkaTimeoutError | errors.RequestTimedOutError: "Kafka did not answer in time",
    errors.CoordinatorNotAvailableError
    | errors.CoordinatorLoadInProgressError
    | errors.NotCoordinatorError: "Kafka's coordinator is not ready",
    errors.CommitFailedError
    | errors.IllegalGenerationError
    | errors.RebalanceInProgressError
    | errors.UnknownMemberIdError: "The group has changed, so the work in hand is done again",
    errors.InvalidProducerEpochError | errors.ProducerFencedError: (
        "A transaction timed out or was taken over, so its work is done again"
    ),
    errors.InvalidSessionTimeoutError: (
        "Kafka refuses the session timeout: choose another with --client-setting session.timeout.ms"
    ),
    errors.InvalidTransactionTimeoutError: (
        "Kafka refuses the transaction timeout: "
        "choose a shorter one with --client-setting transaction.timeout.ms"
    ),
    errors.SaslAuthenticationFailedError: "Kafka no longer accepts the login",
}
"""For errors whose own text is jargon, or changes from one attempt to the next."""


def describe(error: KafkaError) -> str:
    """The error as a sentence with no full stop. One cause always gives the same sentence."""
    error = _unwrapped(error)
    if isinstance(error, FatalError | RetriableError):
        return str(error.args[0])
    if isinstance(error, errors.AuthorizationError):
        # Outside `explaining_denial`, the client was reading, or else committing a transaction.
        operation = "Read" if _kind(error) in ("Topic", "Group") else "Write"
        return describe(missing_acl(operation, _kind(error), _name(error)))
    for kinds, sentence in SENTENCES.items():
        if isinstance(error, kinds):
            return sentence
    if isinstance(error, errors.BrokerResponseError):
        details = "".join(f" ({each})" for each in error.args if isinstance(each, str))
        return f"Kafka answered {error.message}{details}"
    return " ".join(map(str, error.args)).rstrip(".") or type(error).__name__


def raise_if_fatal(error: KafkaError) -> None:
    """Raises UserError if retrying cannot help."""
    if isinstance(_unwrapped(error), FATAL):
        raise UserError(f"{describe(error)}.") from None


@contextmanager
def as_user_errors() -> Iterator[None]:
    """Turn Kafka's errors into UserError. For commands, which do not wait for Kafka to recover."""
    try:
        yield
    except KafkaError as error:
        raise UserError(f"{describe(error)}.") from None


def ignoring_timeouts() -> suppress:
    """For a read that the caller can do without."""
    return suppress(errors.KafkaTimeoutError)


@contextmanager
def explaining_denial(operation: str, kind: str, name: str) -> Iterator[None]:
    """Turn an authorization error into a FatalError that names the missing ACL.

    Kafka's own errors do not say which operation was denied, and some do not name the resource.
    """
    try:
        yield
    except KafkaError as caught:
        error = _unwrapped(caught)
        # Whoever may write to no topic at all is denied a producer id, in the cluster's name.
        if isinstance(error, errors.AuthorizationError) and _kind(error) in (kind, "Cluster"):
            raise missing_acl(operation, kind, _name(error) or name) from None
        raise


def missing_acl(operation: str, kind: str, name: str) -> FatalError:
    way_out = f", or {WITHOUT_TRANSACTIONS}" if kind == "TransactionalId" else ""
    resource = f"{kind} {name}".strip()
    return FatalError(f"Kafka denies {operation} on {resource}: add that ACL{way_out}")


def _unwrapped(error: KafkaError) -> KafkaError:
    """Recover the broker's error where the producer has passed it on only as text."""
    code = re.search(r"\[Error (\d+)\]", str(error)) if type(error) is KafkaError else None
    return errors.for_code(int(code[1]))() if code else error


def _kind(error: errors.AuthorizationError) -> str:
    return type(error).__name__.removesuffix("AuthorizationFailedError")


def _name(error: errors.AuthorizationError) -> str:
    match error.args:
        case (set() as names,):
            return ", ".join(sorted(names))
        case (str() as name,) if " " not in name:
            return name
    return ""
