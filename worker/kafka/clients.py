"""kafka-python's clients, set up for this cluster."""

from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from worker.kafka import seams
from worker.settings import Cluster

BOOTSTRAP_SECONDS = 5
REQUEST_SECONDS = 10

DEFAULTS = {
    "client_id": "spamweir",
    "bootstrap_timeout_ms": BOOTSTRAP_SECONDS * 1000,
    "request_timeout_ms": REQUEST_SECONDS * 1000,
    "reconnect_backoff_max_ms": 1000,
    "metadata_max_age_ms": 10_000,  # New partitions are noticed this soon.
    "metrics_enabled": False,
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
    seams.poll_whole_batches(consumer)
    return consumer


def batch_producer(cluster: Cluster, **config: Any) -> KafkaProducer:
    producer = _connect(KafkaProducer, cluster, config | {"acks": "all"})
    seams.never_split_batches(producer)
    return producer


def _connect(client_class: Any, cluster: Cluster, config: dict[str, Any]) -> Any:
    networks: list[seams.NetClient] = []

    def network(**network_config: Any) -> seams.NetClient:
        networks.append(seams.NetClient(**network_config))
        return networks[-1]

    known = {name: value for name, value in DEFAULTS.items() if name in client_class.DEFAULT_CONFIG}
    try:
        return client_class(
            **(known | config), bootstrap_servers=cluster.servers, kafka_client=network
        )
    except BaseException:
        for opened in networks:  # A client that fails to connect leaves its thread running.
            opened.close()
        raise
