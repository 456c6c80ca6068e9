import signal
import socket
import subprocess
import sys

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from spamweir.errors import UserError
from spamweir_worker.dev.broker import LocalBroker, free_port


@pytest.mark.kafka
def test_a_killed_launcher_leaves_nothing_and_its_data_folder_serves_again(tmp_path):
    port, data = free_port(), tmp_path / "数据, kept"
    program = [sys.executable, "-m", "spamweir_worker"]
    command = [*program, "broker", "--port", str(port), "--data-dir", data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            assert launcher.stdout.readline() == f"Kafka is ready at 127.0.0.1:{port}\n"
            family = psutil.Process(launcher.pid).children(recursive=True)
            hosts = {c.laddr.ip for child in family for c in child.net_connections()}
            producer = Producer({"bootstrap.servers": f"127.0.0.1:{port}"})
            producer.produce("kept", b"hello")
            assert producer.flush(60) == 0
            del producer
        finally:
            launcher.send_signal(signal.SIGKILL)
    assert hosts == {"127.0.0.1"}
    _, left = psutil.wait_procs(family, timeout=5)
    # In a container there may be no init process to reap an orphan that has ended.
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in left)

    quick = {"broker.session.timeout.ms": 2000, "broker.heartbeat.interval.ms": 500}
    with LocalBroker(data_dir=data, properties=quick) as again:
        consumer = Consumer({"bootstrap.servers": again.address, "group.id": "reader"})
        consumer.assign([TopicPartition("kept", 0, 0)])
        assert consumer.poll(60).value() == b"hello"
        consumer.close()


def test_a_free_port_is_not_handed_out_again_before_its_server_starts():
    ports = [free_port() for _ in range(500)]

    assert len(set(ports)) == len(ports)
    with socket.create_server(("127.0.0.1", ports[0])) as server:
        assert server.getsockname()[1] == ports[0]


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"port {port} .*in use"), LocalBroker(port):
            pass


@pytest.mark.kafka
def test_a_setting_that_kafka_refuses_is_named():
    refused = LocalBroker(properties={"num.partitions": "many"})
    with pytest.raises(UserError, match=r"num\.partitions"), refused:
        pass
