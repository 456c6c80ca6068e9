"""Each way to log in, and each way to fail, against the real broker."""

import socket
import threading
import uuid
from contextlib import suppress
from dataclasses import replace

import pytest
from kafka.errors import KafkaError

from spamweir.errors import UserError
from spamweir_worker.config.connection import Connection
from spamweir_worker.config.settings import Cluster
from spamweir_worker.kafka.admin import Admin
from spamweir_worker.kafka.clients import admin_client, batch_consumer, batch_producer
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.cursor import Cursor
from spamweir_worker.kafka.failures import describe, raise_if_fatal
from spamweir_worker.kafka.writer import Writer
from tests.worker.deployment import eventually
from tests.worker.security.secured import (
    HOST,
    KEY_PASSWORD,
    ODD_USER,
    PASSWORD,
    UNKNOWN_HOST,
    USER,
)

IDENTITY = {"ssl_certfile": "client.crt", "ssl_keyfile": "client.key"}
LOCKED = IDENTITY | {"ssl_keyfile": "locked.key", "ssl_key_password": KEY_PASSWORD}
WRONG = {"sasl_password": "not-the-password"}
IMPATIENT = ("bootstrap.timeout.ms=300",)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield f"{HOST}:{held.getsockname()[1]}"


@pytest.fixture
def silent_port():
    with socket.create_server((HOST, 0)) as held:
        yield f"{HOST}:{held.getsockname()[1]}"


@pytest.fixture
def unknown_host(monkeypatch):
    """Spares the machine's resolver, which may be slow or may answer for any name."""
    resolve = socket.getaddrinfo

    def getaddrinfo(host, *arguments):
        if host == UNKNOWN_HOST:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(host, *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return UNKNOWN_HOST


def failure(cluster):
    """What is said, and whether it ends the worker. Every kind of client must agree."""
    outcomes = set()
    threads = set(threading.enumerate())
    for connect in (admin_client, batch_consumer, batch_producer):
        with pytest.raises(KafkaError) as caught:
            connect(cluster)
        try:
            raise_if_fatal(caught.value)
            outcomes.add((describe(caught.value), "waits"))
        except UserError as error:
            outcomes.add((str(error), "ends"))
    eventually(lambda: set(threading.enumerate()) <= threads, 10)
    assert len(outcomes) == 1, outcomes
    return outcomes.pop()


@pytest.mark.parametrize(
    ("listener", "protocol", "settings"),
    [
        ("TLS", "SSL", {}),
        ("MISNAMED", "SSL", {"ssl_check_hostname": "false"}),
        ("MUTUAL", "SSL", IDENTITY),
        ("MUTUAL", "SSL", LOCKED),
        ("MUTUAL", "SSL", {"ssl_certfile": "client.pem"}),
        ("BARE", "SASL_PLAINTEXT", {}),
        ("LOGIN", "SASL_SSL", {}),
        ("LOGIN", "SASL_SSL", {"sasl_mechanism": "SCRAM-SHA-256"}),
        ("LOGIN", "SASL_SSL", {"sasl_mechanism": "SCRAM-SHA-512"}),
        ("LOGIN", "SASL_SSL", {"sasl_mechanism": "SCRAM-SHA-512", "sasl_username": ODD_USER}),
    ],
)
def test_large_records_go_there_and_back(secured, listener, protocol, settings):
    name = uuid.uuid4().hex
    operations = ("Create", "DescribeConfigs", "Read", "Write")
    secured.allow(settings.get("sasl_username", USER), [(op, "Topic", name) for op in operations])
    cluster = secured.cluster(listener, protocol, **settings)
    values = [b"".join(uuid.uuid4().bytes for _ in range(20_000)), b"small"]

    with Admin(cluster) as admin, Writer(cluster) as writer, Cursor(cluster, name) as cursor:
        writer.write(admin.ensure(name), Records.of(values))
        end = writer.commit()[name]
        read = [value for records in cursor.between(0, 0, end) for value in records.values.tolist()]

    assert read == values


@pytest.mark.parametrize(
    ("listener", "protocol", "settings", "cause"),
    [
        ("LOGIN", "SASL_SSL", WRONG, "refused the user name or the password"),
        ("LOGIN", "SASL_SSL", WRONG | {"sasl_mechanism": "SCRAM-SHA-256"}, "or the password"),
        ("BARE", "SASL_PLAINTEXT", {"sasl_username": "nobody"}, "refused the user name"),
        ("BARE", "SASL_PLAINTEXT", {"sasl_mechanism": "SCRAM-SHA-512"}, "mechanism to PLAIN"),
        ("TLS", "SSL", {"ssl_cafile": None}, "not trusted"),
        ("TLS", "SSL", {"ssl_cafile": "stranger-ca.crt"}, "not trusted"),
        ("TLS", "SSL", {"ssl_cafile": None, "ssl_check_hostname": "false"}, "not trusted"),
        ("EXPIRED", "SSL", {}, "has an expired certificate"),
        ("MISNAMED", "SSL", {}, f"not for the host name {HOST}"),
        ("MUTUAL", "SSL", {}, "client certificate"),
        ("MUTUAL", "SSL", {"ssl_certfile": "stranger.pem"}, "client certificate"),
        ("MUTUAL", "SSL", {"ssl_certfile": "expired.pem"}, "client certificate"),
        ("TLS", "PLAINTEXT", {}, "speaks SSL, not PLAINTEXT"),
        ("TLS", "SASL_SSL", {}, "speaks SSL, not SASL_SSL"),
        ("MUTUAL", "PLAINTEXT", {}, "speaks TLS, not PLAINTEXT"),
        ("PLAINTEXT", "SSL", {}, "speaks PLAINTEXT, not SSL"),
        ("PLAINTEXT", "SASL_PLAINTEXT", {}, "speaks PLAINTEXT, not SASL_PLAINTEXT"),
        ("BARE", "PLAINTEXT", {}, "speaks SASL_PLAINTEXT with PLAIN, not PLAINTEXT"),
        ("BARE", "SASL_SSL", {}, "speaks SASL_PLAINTEXT with PLAIN, not SASL_SSL"),
        ("LOGIN", "SSL", {}, "speaks SASL_SSL with PLAIN or SCRAM-SHA-256 or SCRAM-SHA-512"),
        ("LOGIN", "SASL_PLAINTEXT", {}, "speaks SASL_SSL"),
    ],
)
def test_a_wrong_setting_is_named_and_final(secured, listener, protocol, settings, cause):
    said, worker = failure(secured.cluster(listener, protocol, **settings))

    assert cause in said
    assert secured.addresses[listener] in said
    assert worker == "ends"
    assert PASSWORD not in said
    assert WRONG["sasl_password"] not in said


def test_a_broker_that_is_down_is_waited_for(closed_port):
    said, worker = failure(Cluster(closed_port))

    assert said.startswith(f"Kafka at {closed_port} refuses connections")
    assert worker == "waits"


@pytest.mark.parametrize("protocol", ["PLAINTEXT", "SSL"])
def test_a_frozen_broker_is_waited_for(silent_port, protocol):
    cluster = Cluster(silent_port, connection=Connection(protocol, client_setting=IMPATIENT))

    assert failure(cluster) == (f"Kafka at {silent_port} does not answer", "waits")


@pytest.mark.parametrize("protocol", ["PLAINTEXT", "SSL"])
def test_a_proxy_with_no_broker_behind_it_is_not_taken_for_a_wrong_protocol(protocol):
    def hang_up(server):
        with suppress(OSError):
            while True:
                server.accept()[0].close()

    with socket.create_server((HOST, 0)) as server:
        threading.Thread(target=hang_up, args=(server,), daemon=True).start()
        address = f"{HOST}:{server.getsockname()[1]}"
        said, worker = failure(Cluster(address, connection=Connection(protocol)))

    assert "hangs up" in said
    assert worker == "waits"


def test_a_name_that_does_not_resolve_is_waited_for(unknown_host):
    said, worker = failure(Cluster(f"{unknown_host}:9092"))

    assert said == f"Kafka at {unknown_host}:9092 has a host name that does not resolve"
    assert worker == "waits"


def test_a_name_that_cannot_even_be_looked_up_is_named():
    assert "does not resolve" in failure(Cluster("kafka..invalid:9092"))[0]


def test_an_advertised_address_that_leads_nowhere_is_named(secured, unknown_host):
    said, _ = failure(secured.cluster("ASTRAY", "PLAINTEXT"))

    assert unknown_host in said
    assert "advertised.listeners" in said


def test_one_good_bootstrap_server_is_enough(secured, closed_port, unknown_host):
    cluster = Cluster(f"{closed_port},{unknown_host},{secured.address}")

    for _ in range(8):  # They are tried in random order.
        with Admin(cluster) as admin:
            assert admin.find("absent") is None


def test_a_wrong_password_is_final_though_another_broker_is_down(secured, closed_port):
    cluster = secured.cluster("LOGIN", "SASL_SSL", **WRONG)
    both = replace(cluster, bootstrap_servers=f"{closed_port},{cluster.bootstrap_servers}")

    assert failure(both) == failure(cluster)


def test_a_password_rotated_under_a_client_is_read_again_by_the_next(secured, tmp_path):
    user, file = uuid.uuid4().hex, tmp_path / "password"
    secured.add_user(user)
    file.write_text(PASSWORD)
    login = {"sasl_mechanism": "SCRAM-SHA-256", "sasl_username": user, "sasl_password": None}
    cluster = secured.cluster("LOGIN", "SASL_SSL", sasl_password_file=file, **login)

    with Admin(cluster) as admin:
        file.write_text("rotated")
        secured.add_user(user, "rotated")
        with pytest.raises(KafkaError) as caught:  # The listener asks for the login again.
            eventually(admin.client.list_topics, 20)

    raise_if_fatal(caught.value)
    admin_client(cluster).close()


def test_passed_settings_reach_the_clients_that_know_them(secured):
    passed = ("client.id=edge", "fetch.max.wait.ms=250", "max_block_ms=9000")
    cluster = secured.cluster("TLS", "SSL", client_setting=passed)
    consumer = batch_consumer(cluster, fetch_max_wait_ms=1000)
    producer, admin = batch_producer(cluster), admin_client(cluster)
    for client in (consumer, producer, admin):
        client.close()
        assert client.config["client_id"] == "edge"

    assert consumer.config["fetch_max_wait_ms"] == 250
    assert producer.config["max_block_ms"] == 9000


def test_a_value_that_the_client_refuses_is_final(secured):
    said, worker = failure(secured.cluster("TLS", "SSL", client_setting=("client.dns.lookup=x",)))

    assert said.startswith("Check --client-setting: client_dns_lookup must be one of")
    assert worker == "ends"
