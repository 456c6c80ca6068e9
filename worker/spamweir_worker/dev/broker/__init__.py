"""Real Apache Kafka on this machine, for the demo, the tests and the benchmarks."""

from spamweir_worker.dev.broker.local import LocalBroker, free_port

__all__ = ["LocalBroker", "free_port"]
