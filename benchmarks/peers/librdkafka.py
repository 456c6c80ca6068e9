"""Settings that get the most from librdkafka, for every peer built on it."""

BATCH = 20_000

CONSUMER = {
    "isolation.level": "read_committed",
    # By default a full queue stops fetching for a whole second.
    "fetch.queue.backoff.ms": 10,
}
PRODUCER = {
    "compression.type": "lz4",
    "linger.ms": 20,
    "retry.backoff.ms": 10,
}
