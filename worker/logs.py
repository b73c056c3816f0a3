"""Logs as one JSON object or one line of text per event. Fields are passed as `extra`."""

import json
import logging
from datetime import UTC, datetime

from cofire.worker.config import Config

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "data"}


class Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self.as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        trace = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        if self.as_json:
            head = {"time": time, "level": record.levelname, "logger": record.name, "event": record.getMessage()}
            return json.dumps(head | fields | trace, default=str)
        pairs = (f"{name}={value!r}" for name, value in fields.items())
        return "\n".join([" ".join([time, record.levelname, record.getMessage(), *pairs]), *trace.values()])


def set_up_logs(config: Config) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(config.log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("cofire").setLevel(config.log_level)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever one request waits for another
