"""The network layer's private parts: connections that say why they failed.

kafka-python itself retries a wrong password, and then reports only "Unable to bootstrap".
"""

import random
import ssl
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from kafka.errors import KafkaConnectionError, KafkaError, MetadataEmptyBrokerList
from kafka.net.compat import KafkaNetClient
from kafka.net.connection import KafkaConnection
from kafka.net.inet import KafkaNetSocket
from kafka.net.manager import KafkaConnectionManager
from kafka.net.transport import KafkaSSLTransport

RECEIVE_BYTES = 256 << 10
MAX_RECEIVES = 16
"""The most in one read, or a huge response would be in memory twice more."""

Address = tuple[str, int]
Received = tuple[bytes, Exception | None]


class NoBrokerError(KafkaError):
    """Each broker was tried once, and failed."""

    def __init__(self, causes: dict[Address, Exception], *, advertised: bool) -> None:
        super().__init__(causes)
        self.causes = causes
        self.advertised = advertised
        """The addresses came from the cluster, not from the operator."""


class NetClient(KafkaNetClient):
    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        # kafka-python does not pass this setting on, and a model topic that a broker created by
        # itself would not be compacted.
        self.cluster.config["allow_auto_create_topics"] = False

    def await_ready(self, node_id: Any, timeout_ms: int = 30_000) -> bool:
        """Return False for a lost connection: raising would drop a transactional request."""
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            return False


class _PatientConnection(KafkaConnection):
    """Times a request out after a silence, so a large batch gets through however slow the link."""

    def _request_timed_out(self, future: Any, sent_at: float, timeout_at: float) -> None:
        if self.closed or future.is_done:
            return
        due = self.transport.last_read + (timeout_at - sent_at)
        if due > time.monotonic():
            self.net.call_at(due, lambda: self._request_timed_out(future, sent_at, timeout_at))
        else:
            super()._request_timed_out(future, sent_at, timeout_at)


class ConnectionManager(KafkaConnectionManager):
    """Tries each broker once, for `bootstrap_timeout_ms`. The caller decides whether to wait."""

    def __init__(self, net: Any, **config: Any) -> None:
        super().__init__(net, **config)
        self._attempt_timeout_ms = config["bootstrap_timeout_ms"]

    def get_connection(self, *arguments: Any, **options: Any) -> Any:
        connection = super().get_connection(*arguments, **options)
        connection.__class__ = _PatientConnection
        return connection

    @property
    def is_receiving(self) -> bool:
        """Whether a part of an answer has come, and the rest is on its way."""
        return any(each.connected and each.parser._receiving for each in list(self._conns.values()))

    async def _do_bootstrap(self, deadline: float | None) -> bool:
        await self._first(self.cluster.bootstrap_brokers(), self._load_metadata, advertised=False)
        await self._first(self.cluster.brokers(), self._open, advertised=True)
        self.cluster.start_refresh_loop()
        return True

    async def _first(
        self, nodes: Iterable[Any], attempt: Callable[[Any], Awaitable[Any]], *, advertised: bool
    ) -> None:
        causes: dict[Address, Exception] = {}
        for node in sorted(nodes, key=lambda _: random.random()):
            try:
                await self.wait_for(self.call_soon(attempt, node.node_id), self._attempt_timeout_ms)
            except Exception as error:
                causes[node.host, node.port] = error
            else:
                return
        raise NoBrokerError(causes, advertised=advertised)

    async def _load_metadata(self, node_id: str) -> None:
        connection = self.get_connection(
            node_id, self._attempt_timeout_ms, refresh_metadata_on_err=False
        )
        try:
            await connection
            await self.cluster.refresh_metadata(node_id)
        finally:
            connection.close()
        if not self.cluster.brokers():
            raise MetadataEmptyBrokerList

    async def _open(self, node_id: int) -> None:
        await self.get_connection(node_id, self._attempt_timeout_ms)

    async def _build_transport(self, node: Any, timeout_at: float | None = None) -> Any:
        """Add a timeout, or a frozen broker's TLS handshake would block for ever."""
        building = self.call_soon(super()._build_transport, node, timeout_at)
        transport = await self.wait_for(building, self._attempt_timeout_ms)
        transport._sock_recv = partial(_receive, transport)
        return transport


def _receive(transport: Any) -> Received:
    """The bytes that have arrived, and an error only if none have. The next read repeats it.

    kafka-python reads 4 KB at a time, and drops data that comes with a disconnection, such as the
    answer to a wrong password.
    """
    chunks: list[bytes] = []
    error: Exception | None = KafkaConnectionError("socket disconnected")
    try:
        while len(chunks) < MAX_RECEIVES and (chunk := transport._sock.recv(RECEIVE_BYTES)):
            chunks.append(chunk)
    except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
        error = None
    except OSError as cause:
        error = KafkaConnectionError(cause)
    return b"".join(chunks), None if chunks else error


def _close_on_failure(owner: Any, method: str, socket_of: Callable[..., Any]) -> None:
    """Make a step of connecting close its socket when it fails or is cancelled.

    The library leaves the socket to the cycle collector, which seldom comes, so files pile up
    during an outage. It makes both objects itself, so a subclass cannot be passed in.
    """
    step = getattr(owner, method)

    async def closing(*arguments: Any, **options: Any) -> Any:
        try:
            return await step(*arguments, **options)
        except BaseException:
            socket_of(*arguments).close()
            raise

    setattr(owner, method, closing)


_close_on_failure(KafkaNetSocket, "sock_connect", lambda _self, _net, sock, *_: sock)
_close_on_failure(KafkaSSLTransport, "handshake", lambda transport: transport._sock)
