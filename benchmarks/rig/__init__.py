"""What the Kafka benchmarks share: inputs, a cluster, contestants and the measurements."""
