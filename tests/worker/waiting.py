"""Waiting for something to become true of a running system."""

import time

from confluent_kafka import (
    KafkaException,
)


def eventually(condition, seconds=90):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := _unless_kafka_is_away(condition)):
        assert time.monotonic() < deadline, f"still not true after {seconds} seconds"
        time.sleep(0.1)
    return result


def _unless_kafka_is_away(condition):
    try:
        return condition()
    except KafkaException as error:
        print(error)
        return None
