"""The stacks that a user could build instead, each tuned and exactly once.

A Kafka peer runs as `python -m benchmarks.peers.NAME ADDRESS INPUT OUTPUT [MODEL]`.
"""
