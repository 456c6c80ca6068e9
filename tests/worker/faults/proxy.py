"""A loopback proxy between workers and brokers, which can hold, cut, slow and garble traffic."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from spamweir_worker.dev.broker import LocalBroker, free_port
from tests.worker.conftest import QUICK

HOST = "127.0.0.1"
PRODUCE, OFFSET_COMMIT, OFFSET_FETCH, JOIN_GROUP, END_TXN, TXN_OFFSET_COMMIT = 0, 8, 9, 11, 26, 28
REPLICATION_FACTORS = (
    "default.replication.factor",
    "offsets.topic.replication.factor",
    "transaction.state.log.replication.factor",
)
LEAST_IN_SYNC = ("min.insync.replicas", "transaction.state.log.min.isr")


@dataclass
class Trap:
    api: int
    marks: tuple[bytes, ...]
    is_lost: bool = False
    """Set this, and the request never reaches the broker."""
    sprung: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def fits(self, request):
        return int.from_bytes(request[4:6]) == self.api and all(m in request for m in self.marks)


class Proxy:
    def __init__(self):
        self._servers = []
        self._clients = set()
        self._trap = None
        self._lock = threading.Lock()
        self._is_down = False
        self._bytes_a_second = None
        self._to_garble = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self._servers:
            _hang_up(server)
            server.close()
        self.cut()

    @property
    def address(self):
        return ",".join(map(_address, self._servers))

    def broker(self, **options):
        """A broker that is reached directly at its own address, and through this at this one."""
        server, broker_port = socket.create_server((HOST, 0)), free_port()
        self._servers.append(server)
        threading.Thread(target=self._accept, args=[server, broker_port], daemon=True).start()
        listener = {
            "listeners": f"PROXIED://{HOST}:{broker_port}",
            "advertised.listeners": f"PROXIED://{_address(server)}",
            "listener.security.protocol.map": "PROXIED:PLAINTEXT",
            "log.segment.delete.delay.ms": 100,
        }
        return LocalBroker(properties=QUICK | listener, **options)

    @contextmanager
    def brokers(self, count, replicas):
        """A running cluster, in which node 1 comes first. Most of its nodes must stay up."""
        nodes = {number: self.broker() for number in range(1, count + 1)}
        controllers = {number: f"{HOST}:{free_port()}" for number in nodes}
        voters = ",".join(f"{number}@{address}" for number, address in controllers.items())
        for number, node in nodes.items():
            node.properties["listeners"] += f",CONTROLLER://{controllers[number]}"
            node.properties |= {"node.id": number, "controller.quorum.voters": voters}
            node.properties |= dict.fromkeys(REPLICATION_FACTORS, replicas)
            node.properties |= dict.fromkeys(LEAST_IN_SYNC, replicas // 2 + 1)
        with ExitStack() as running:
            with ThreadPoolExecutor(count) as together:  # None starts before a quorum has.
                started = list(together.map(running.enter_context, nodes.values()))
            yield started

    def cut(self):
        """Hang up on every client. A request that is being held still goes on to the broker."""
        for client in self._clients.copy():
            _hang_up(client)

    @contextmanager
    def down(self):
        self._is_down = True
        self.cut()
        try:
            yield
        finally:
            self._is_down = False

    @contextmanager
    def slow(self, bytes_a_second):
        """For each connection, each way."""
        self._bytes_a_second = bytes_a_second
        try:
            yield
        finally:
            self._bytes_a_second = None

    def garble(self, mark):
        """Reverse these bytes in the next answer that holds them."""
        self._to_garble = mark

    @contextmanager
    def holding(self, api, *marks, provoke=lambda: None):
        """Wait for a request of this kind with these marks in it, and hold it during the block."""
        self._trap = trap = Trap(api, tuple(mark.encode() for mark in marks))
        try:
            provoke()
            assert trap.sprung.wait(120), f"no request of kind {api} with {marks}"
            yield trap
        finally:
            self._trap = None
            trap.released.set()

    def _accept(self, server, port):
        with suppress(OSError):
            while True:
                client, _ = server.accept()
                threading.Thread(target=self._serve, args=[client, port], daemon=True).start()

    def _serve(self, client, port):
        self._clients.add(client)
        with client, suppress(OSError), socket.socket() as broker:
            if not self._is_down:
                broker.connect((HOST, port))
                for each in (client, broker):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                answers = threading.Thread(target=self._answer, args=[broker, client], daemon=True)
                answers.start()
                with suppress(OSError):
                    self._ask(client, broker)
                _hang_up(broker, socket.SHUT_WR)
                answers.join()
        self._clients.discard(client)

    def _ask(self, client, broker):
        while size := client.recv(4, socket.MSG_WAITALL):
            request = size + client.recv(int.from_bytes(size), socket.MSG_WAITALL)
            if trap := self._spring(request):
                trap.released.wait()
                if trap.is_lost:
                    return
            self._send(broker, request)

    def _answer(self, broker, client):
        with suppress(OSError):
            while data := broker.recv(1 << 16):
                if (mark := self._to_garble) and mark in data:
                    data, self._to_garble = data.replace(mark, mark[::-1]), None
                self._send(client, data)
        _hang_up(client)

    def _spring(self, request):
        with self._lock:
            trap = self._trap
            if trap and not trap.sprung.is_set() and trap.fits(request):
                trap.sprung.set()
                return trap
        return None

    def _send(self, to, data):
        if rate := self._bytes_a_second:
            time.sleep(len(data) / rate)
        to.sendall(data)


def _address(server):
    return f"{HOST}:{server.getsockname()[1]}"


def _hang_up(connection, how=socket.SHUT_RDWR):
    with suppress(OSError):
        connection.shutdown(how)
