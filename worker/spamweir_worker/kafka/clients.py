"""kafka-python's clients, set up for this cluster."""

from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.errors import (
    IncompatibleBrokerVersion,
    KafkaConfigurationError,
    KafkaTimeoutError,
)
from kafka.net.selector import NetworkSelector
from kafka.protocol.producer import EndTxnRequest

from spamweir_worker.config.connection import Connection
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.diagnosis import diagnose
from spamweir_worker.kafka.failures import (
    NO_COORDINATOR,
    WITHOUT_TRANSACTIONS,
    FatalError,
    RetriableError,
    explaining_denial,
)
from spamweir_worker.kafka.private_api.consumer import poll_whole_batches
from spamweir_worker.kafka.private_api.network import ConnectionManager, NetClient, NoBrokerError
from spamweir_worker.kafka.private_api.producer import never_split_batches, require_api

DEFAULTS = {
    "client_id": "spamweir",
    "bootstrap_timeout_ms": 5000,
    "max_block_ms": 30_000,
    "reconnect_backoff_max_ms": 1000,
    "metadata_max_age_ms": 10_000,  # New partitions are noticed this soon.
    "metrics_enabled": False,
}
OTHER_TIMEOUTS = {
    "bootstrap_timeout_ms",
    "max_block_ms",
    "session_timeout_ms",
    "transaction_timeout_ms",
}


def admin_client(cluster: Cluster) -> KafkaAdminClient:
    return _connect(KafkaAdminClient, cluster, {})


def batch_consumer(cluster: Cluster, **config: Any) -> KafkaConsumer:
    """A consumer whose `poll` returns committed batches."""
    consumer = _connect(
        KafkaConsumer,
        cluster,
        config | {"isolation_level": "read_committed", "enable_auto_commit": False},
    )
    poll_whole_batches(consumer)
    return consumer


def batch_producer(cluster: Cluster, **config: Any) -> KafkaProducer:
    producer = _connect(KafkaProducer, cluster, config | {"acks": "all"})
    never_split_batches(producer)
    return producer


def init_transactions(producer: KafkaProducer, acl_name: str) -> None:
    """Initialise the producer's transactional id. A denial names `acl_name` as the ACL to add."""
    try:
        require_api(producer, EndTxnRequest)
        with explaining_denial("Write", "TransactionalId", acl_name):
            producer.init_transactions()
    except IncompatibleBrokerVersion:
        raise FatalError(f"This broker has no transactions: {WITHOUT_TRANSACTIONS}") from None
    except KafkaTimeoutError:
        raise RetriableError(NO_COORDINATOR) from None


def _timeouts(config: dict[str, Any], connection: Connection) -> dict[str, int]:
    scale = connection.timeout_scale
    others = {name: round(config[name] * scale) for name in OTHER_TIMEOUTS & config.keys()}
    return others | {"request_timeout_ms": round(connection.request_seconds * 1000)}


def _connect(client_class: Any, cluster: Cluster, config: dict[str, Any]) -> Any:
    """Connect a client. The operator's settings override `config`; unsafe ones never get here.

    Raises FatalError for a wrong setting, and RetriableError if no broker can be reached.
    """
    opened: list[NetClient] = []

    def net_client(**net_config: Any) -> NetClient:
        selector = NetworkSelector(**net_config)
        opened.append(NetClient(net=selector, manager=ConnectionManager(selector, **net_config)))
        return opened[-1]

    timeouts = _timeouts(DEFAULTS | config, cluster.connection)
    wanted = DEFAULTS | config | timeouts | cluster.connection.client_config()
    known = {name: wanted[name] for name in wanted.keys() & client_class.DEFAULT_CONFIG.keys()}
    try:
        return client_class(**known, bootstrap_servers=cluster.servers, kafka_client=net_client)
    except BaseException as error:
        for each in opened:  # A client that fails to connect leaves its thread running.
            each.close()
        if isinstance(error, NoBrokerError):
            raise diagnose(error, known) from None
        if isinstance(error, ValueError | KafkaConfigurationError):
            raise FatalError(f"Check --client-setting: {error.args[0].rstrip('.')}") from None
        raise
