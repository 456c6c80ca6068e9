"""Connections that say why they failed. Like `seams`, this leans on kafka-python's private parts.

The library tries a wrong password again and again, and then reports "Unable to bootstrap".
"""

import random
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any

from kafka.errors import KafkaError, MetadataEmptyBrokerList
from kafka.net.manager import KafkaConnectionManager

Address = tuple[str, int]
Received = tuple[bytes, Exception | None]


class NoBrokerError(KafkaError):
    """Each broker was tried once, and failed."""

    def __init__(self, causes: dict[Address, Exception], *, advertised: bool) -> None:
        super().__init__(causes)
        self.causes = causes
        self.advertised = advertised
        """The addresses came from the cluster, not from the operator."""


class Network(KafkaConnectionManager):
    """Tries each broker once, for `bootstrap_timeout_ms`. The caller decides whether to wait."""

    def __init__(self, net: Any, **config: Any) -> None:
        super().__init__(net, **config)
        self._patience_ms = config["bootstrap_timeout_ms"]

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
                await self.wait_for(self.call_soon(attempt, node.node_id), self._patience_ms)
            except Exception as error:
                causes[node.host, node.port] = error
            else:
                return
        raise NoBrokerError(causes, advertised=advertised)

    async def _load_metadata(self, node_id: str) -> None:
        connection = self.get_connection(node_id, self._patience_ms, refresh_metadata_on_err=False)
        try:
            await connection
            await self.cluster.refresh_metadata(node_id)
        finally:
            connection.close()
        if not self.cluster.brokers():
            raise MetadataEmptyBrokerList

    async def _open(self, node_id: int) -> None:
        await self.get_connection(node_id, self._patience_ms)

    async def _build_transport(self, node: Any, timeout_at: float | None = None) -> Any:
        """The library would wait for ever for a frozen broker's TLS handshake."""
        building = self.call_soon(super()._build_transport, node, timeout_at)
        transport = await self.wait_for(building, self._patience_ms)
        transport._sock_recv = partial(_last_words_first, transport._sock_recv)
        return transport


def _last_words_first(receive: Callable[[], Received]) -> Received:
    """The library drops what arrives together with a hang-up, such as "wrong password"."""
    data, error = receive()
    return data, None if data else error  # The next read meets the hang-up again.
