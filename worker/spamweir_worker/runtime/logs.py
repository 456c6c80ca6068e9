"""Logs: for people on a terminal, and JSON lines anywhere else."""

import json
import logging
import sys
from datetime import UTC, datetime


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps(line)


def configure_logging(level: str) -> None:
    readable = logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")
    handler = logging.StreamHandler()
    handler.setFormatter(readable if sys.stderr.isatty() else JsonFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger(__name__.partition(".")[0]).setLevel(level.upper())
    # The client logs each retry, and at DEBUG the records themselves. What matters reaches the
    # loops as an exception.
    logging.getLogger("kafka").setLevel(logging.INFO if level == "debug" else logging.CRITICAL)
