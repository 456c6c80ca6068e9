"""One replica: three loops and an HTTP server."""

import gc
import logging

from prometheus_client import disable_created_metrics

from spamweir_worker.config.settings import Settings
from spamweir_worker.runtime.endpoints import serving
from spamweir_worker.runtime.health import Health
from spamweir_worker.runtime.logs import configure_logging
from spamweir_worker.runtime.memory import share_one_heap
from spamweir_worker.runtime.metrics import Metrics
from spamweir_worker.runtime.supervision import Loop, stop_on_signals, supervise

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Blocks until SIGTERM or SIGINT. Raises UserError for what the operator must put right."""
    share_one_heap()
    configure_logging(settings.log_level)
    disable_created_metrics()  # type: ignore[no-untyped-call]
    health = Health(["follow", "score", "learn"], settings.cluster.connection.timeout_scale)
    metrics = Metrics(settings.cluster, health)
    stop_on_signals(health)
    with serving(settings.http_host, settings.http_port, metrics.registry, health) as port:
        log.info(
            "Starting: %s to %s on %s, %s; metrics on http://%s:%d/metrics",
            *(settings.cluster.input_topic, settings.cluster.output_topic),
            *(settings.cluster.bootstrap_servers, settings.guarantee, settings.http_host, port),
        )
        supervise(_loops(settings, metrics), health, metrics)
    log.info("Stopped")


def _loops(settings: Settings, metrics: Metrics) -> dict[str, Loop]:
    # These imports take a second or more, so the health checks are answering by now.
    from spamweir_worker.follow.loop import Follower
    from spamweir_worker.learn.loop import LearnLoop
    from spamweir_worker.score.loop import ScoreLoop
    from spamweir_worker.warm_up import warm_up

    warm_up()
    gc.freeze()  # Or every full collection would walk all that the libraries have loaded.
    follower = Follower(settings, metrics)
    return {
        "follow": follower.run,
        "score": ScoreLoop(settings, follower, metrics).run,
        "learn": LearnLoop(settings, follower, metrics).run,
    }
