"""Every use of kafka-python's private API. Its version is pinned, and tests cover each use.

The public `poll` and `send` cost tens of microseconds a record. These modules pass whole record
batches, and leave groups, positions, sequence numbers, compression and retries to kafka-python.
"""
