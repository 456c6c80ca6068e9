"""`/metrics`, `/healthz` and `/readyz`."""

import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from spamweir.errors import UserError
from spamweir_worker.runtime.health import Health


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serving(host: str, port: int, registry: CollectorRegistry, health: Health) -> Iterator[int]:
    """Serve on a background thread, and yield the port. Raises UserError if it cannot listen."""

    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: Any) -> None:
            """Log nothing when a client disconnects or times out."""

    try:
        server = make_server(host, port, _application(registry, health), Server, _QuietHandler)
    except (OSError, TypeError) as error:  # The second is for a name that cannot be encoded.
        cause = error.strerror if isinstance(error, OSError) else error
        raise UserError(
            f"Cannot serve on --http-host {host} and --http-port {port}: {cause}."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="http", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _application(registry: CollectorRegistry, health: Health) -> WSGIApplication:
    metrics: WSGIApplication = make_wsgi_app(registry)
    checks = {"/healthz": health.stalls, "/readyz": health.not_ready_reasons}

    def respond(request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, start_response)
        if path not in checks:
            status, lines = "404 Not Found", ["Try /metrics, /healthz or /readyz."]
        elif lines := checks[path]():
            status = "503 Service Unavailable"
        else:
            status, lines = "200 OK", ["ok"]
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{line}\n".encode() for line in lines]

    return respond
