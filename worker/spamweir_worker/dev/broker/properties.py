"""The settings of a single Kafka node that listens on loopback."""

import json
from collections.abc import Mapping

HOST = "127.0.0.1"
LOG_DIR = "kafka"

_SINGLE_NODE = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
    "log.dirs": LOG_DIR,
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "share.coordinator.state.topic.replication.factor": 1,
    "share.coordinator.state.topic.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 16 << 20,
}
_LISTENER_LISTS = ("listeners", "advertised.listeners", "listener.security.protocol.map")


def server_properties(port: int, controller_port: int, overrides: Mapping[str, object]) -> str:
    """The text of `server.properties`. Overrides of a list of listeners are merged by name."""
    defaults = _SINGLE_NODE | {
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
        "advertised.listeners": f"PLAINTEXT://{HOST}:{port}",
    }
    properties = {**defaults, **overrides}
    for key in _LISTENER_LISTS:
        entries = f"{defaults[key]},{properties[key]}".split(",")
        properties[key] = ",".join({entry.split(":")[0]: entry for entry in entries}.values())
    # A Java properties file escapes its values as JSON escapes a string.
    return "".join(f"{key}={json.dumps(str(value))[1:-1]}\n" for key, value in properties.items())
