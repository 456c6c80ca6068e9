"""Looking at topics, groups and transactions, and making topics."""

import logging
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from kafka import TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec, TransactionState
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    IncompatibleBrokerVersion,
    InvalidReplicationFactorError,
    NoError,
    NotCoordinatorError,
    StaleMetadata,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    TransactionalIdNotFoundError,
    UnknownTopicOrPartitionError,
    for_code,
)
from kafka.structs import OffsetAndMetadata

from spamweir.errors import UserError
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.clients import admin_client
from spamweir_worker.kafka.failures import (
    NO_COORDINATOR,
    FatalError,
    RetriableError,
    TopicDeletedError,
    describe,
    explaining_denial,
    missing_acl,
)

log = logging.getLogger(__name__)

BROKER_DEFAULT = -1
IDLE_STATES = ["Empty", "CompleteCommit", "CompleteAbort"]


@dataclass(frozen=True)
class Topic:
    name: str
    id: str
    """It changes when the topic is deleted and made again."""
    partition_count: int
    config: Mapping[str, str]
    compression_type: str = "auto"
    """The operator's choice for what is written to it."""

    @property
    def partitions(self) -> list[TopicPartition]:
        return [TopicPartition(self.name, index) for index in range(self.partition_count)]

    @property
    def max_batch_bytes(self) -> int:
        return int(self.config["max.message.bytes"])

    def check_id(self, current_id: str | None) -> None:
        """Raises TopicDeletedError unless the id that now goes with this name is this topic's."""
        if current_id != self.id:
            raise TopicDeletedError(f"Topic {self.name} was deleted")


class TopicRefusedError(UserError):
    def __init__(self, name: str, reason: str, command: str) -> None:
        super().__init__(
            f"Cannot create topic {name}: {reason}. Have an administrator run `{command}`, "
            "or the nearest to it that the cluster allows."
        )
        self.reason = reason


class Admin:
    def __init__(self, cluster: Cluster) -> None:
        self.client = admin_client(cluster)
        self.cluster = cluster
        self._request_seconds = cluster.connection.request_seconds

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def find(self, name: str) -> Topic | None:
        """The topic with its settings, or None if it does not exist."""
        if not (described := self._describe(name)):
            return None
        configs = self.client.describe_configs([ConfigResource("topic", name)], config_filter="all")
        config = {key: each["value"] for key, each in configs["topic"][name].items()}
        if config:
            topic_id, partition_count = str(described["topic_id"]), len(described["partitions"])
            compression_type = self.cluster.connection.compression_type
            return Topic(name, topic_id, partition_count, config, compression_type)
        if self._describe(name) != described:  # The client hides why the settings are missing.
            raise StaleMetadata(f"topic {name} has just been made or deleted")
        raise missing_acl("DescribeConfigs", "Topic", name)

    def check_not_deleted(self, topic: Topic) -> None:
        """Raises TopicDeletedError, also if the topic has been made again. Costs one request."""
        described = self._describe(topic.name)
        topic.check_id(str(described["topic_id"]) if described else None)

    def ensure(
        self,
        name: str,
        partition_count: int = BROKER_DEFAULT,
        config: Mapping[str, object] | None = None,
    ) -> Topic:
        """The topic as it is, or made with these settings if there is none.

        Raises TopicRefusedError if the cluster will not make it so.
        """
        if topic := self.find(name):
            return topic
        with suppress(TopicAlreadyExistsError):  # Another replica may have been quicker.
            self._create(name, partition_count, config or {})
            log.info("Created topic %s", name)
        self.client.wait_for_topics([name], self._request_seconds * 1000)
        if topic := self.find(name):
            return topic
        raise StaleMetadata(f"not every broker knows topic {name} yet")

    def preview(
        self, name: str, partition_count: int, config: Mapping[str, object]
    ) -> dict[str, str] | None:
        """The settings that a topic made so would have, or None if the cluster would refuse it."""
        try:
            response = self._create(name, partition_count, config, validate_only=True)
        except TopicRefusedError:
            return None
        except TopicAlreadyExistsError:
            raise StaleMetadata(f"topic {name} has just been made") from None
        defaults = {key: each["value"] for key, each in response.get("configs", {}).items()}
        return defaults | {key: str(value) for key, value in config.items()}

    def committed(self, group: str, topic: str) -> dict[TopicPartition, OffsetAndMetadata]:
        with explaining_denial("Describe", "Group", group):
            offsets = self._retry_until_coordinated(self.client.list_group_offsets, group)[group]
        return {
            partition: offset
            for partition, offset in offsets.items()
            if partition.topic == topic and offset.offset >= 0
        }

    def members(self, group: str) -> list[dict[str, Any]]:
        with explaining_denial("Describe", "Group", group):
            described = self._retry_until_coordinated(self.client.describe_groups, [group])[group]
        return list(described["members"])

    def await_coordinator(self, group: str) -> None:
        """Blocks until the group's coordinator answers. Raises if it does not in time."""
        self.members(group)

    def commit_offsets(self, group: str, offsets: dict[TopicPartition, OffsetAndMetadata]) -> None:
        """Commit offsets for a group. Raises if it has members."""
        for error in self.client.alter_group_offsets(group, offsets).values():
            if error is not NoError:
                raise error(group)

    def transaction_state(self, transactional_id: str) -> TransactionState | None:
        """The id's state, or None if the id is new or the broker is too old to say."""
        try:
            with explaining_denial("Write", "TransactionalId", f"{self.cluster.group}.*"):
                found = self._retry_until_coordinated(
                    self.client.describe_transactions, [transactional_id]
                )
        except (TransactionalIdNotFoundError, IncompatibleBrokerVersion):
            return None
        except CoordinatorNotAvailableError:
            raise RetriableError(NO_COORDINATOR) from None
        return found[transactional_id].state

    def idle_transactional_ids(self, prefix: str) -> list[str]:
        """The ids with this prefix and no open transaction, or none if the broker is too old.

        Kafka keeps the id of every replica for a week, so the newest come first.
        """
        try:
            by_broker = self.client.list_transactions(state_filters=IDLE_STATES)
        except IncompatibleBrokerVersion:
            return []
        idle = [each for listed in by_broker.values() for each in listed]
        idle.sort(key=lambda each: each.producer_id, reverse=True)
        return [each.transactional_id for each in idle if each.transactional_id.startswith(prefix)]

    def ends(self, topic: Topic) -> dict[TopicPartition, int]:
        """Where the committed records of each partition end."""
        return self._offsets(topic, OffsetSpec.LATEST)

    def starts(self, topic: Topic) -> dict[TopicPartition, int]:
        return self._offsets(topic, OffsetSpec.EARLIEST)

    def _create(
        self, name: str, partition_count: int, config: Mapping[str, object], **options: bool
    ) -> dict[str, Any]:
        configs = {key: str(value) for key, value in config.items()}
        wanted = {name: {"num_partitions": partition_count, "configs": configs}}
        (response,) = self.client.create_topics(wanted, raise_errors=False, **options)["topics"]
        error = for_code(response["error_code"])
        if error is NoError:
            return dict(response)
        if error is TopicAlreadyExistsError:
            raise error(name)
        command = _command_to_create(self.cluster, name, partition_count, configs)
        if error is TopicAuthorizationFailedError:
            denial = describe(missing_acl("Create", "Topic", name))
            raise FatalError(f"{denial}, or have an administrator run `{command}`")
        reason = (response["error_message"] or error.message).rstrip(".")
        if _is_retriable(error):
            raise RetriableError(f"Cannot create topic {name}: {reason}")
        raise TopicRefusedError(name, reason, command)

    def _describe(self, name: str) -> dict[str, Any] | None:
        (described,) = self.client.describe_topics([name])
        error = for_code(described["error_code"])
        if error is UnknownTopicOrPartitionError:
            return None
        if error is TopicAuthorizationFailedError:
            raise missing_acl("Describe", "Topic", name)
        if error is not NoError:
            raise error(name)
        return dict(described)

    def _offsets(self, topic: Topic, which: OffsetSpec) -> dict[TopicPartition, int]:
        found = self.client.list_partition_offsets(
            dict.fromkeys(topic.partitions, which), isolation_level="read_committed"
        )
        return {partition: each.offset for partition, each in found.items()}

    def _retry_until_coordinated(self, request: Callable[[Any], Any], argument: object) -> Any:
        """Retry a request while it finds no coordinator, as at first on a new cluster."""
        deadline = time.monotonic() + self._request_seconds
        while True:
            try:
                return request(argument)
            except (
                CoordinatorNotAvailableError,
                CoordinatorLoadInProgressError,
                NotCoordinatorError,
            ):
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)


def _is_retriable(error: Any) -> bool:
    """Whether creating a topic may work later. A starting cluster has too few brokers up."""
    return issubclass(error, errors.RetriableError | InvalidReplicationFactorError)


def _command_to_create(
    cluster: Cluster, name: str, partition_count: int, config: Mapping[str, str]
) -> str:
    words = ["kafka-topics.sh", "--bootstrap-server", ",".join(cluster.servers)]
    if cluster.connection.security_protocol != "PLAINTEXT":
        words += ["--command-config", "admin.properties"]
    words += ["--create", "--topic", name]
    if partition_count != BROKER_DEFAULT:
        words += ["--partitions", str(partition_count)]
    for key, value in config.items():
        words += ["--config", f"{key}={value}"]
    return shlex.join(words)
