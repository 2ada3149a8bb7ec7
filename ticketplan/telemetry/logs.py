"""Workers log JSON lines to standard error: never a customer's text, and never a secret."""

import logging
import sys

import structlog
from structlog.typing import EventDict


def configure_logs(level: str, role: str) -> None:
    def name_role(_logger: object, _method: str, event: EventDict) -> EventDict:
        return {"role": role, **event}

    shared: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        name_role,
    ]
    number = logging.getLevelNamesMapping()[level.upper()]
    structlog.configure(
        processors=[*shared, structlog.processors.JSONRenderer()],
        wrapper_class=structlog.make_filtering_bound_logger(number),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _without_content,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    # Libraries log URLs and bodies below this level.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _without_content(_logger: object, _method: str, event: EventDict) -> EventDict:
    """Celery prints a message that it cannot use, body and all, below a first line that says what is wrong."""
    event.pop("exc_info", None)
    event["event"] = str(event["event"]).strip().partition("\n")[0].partition("body:")[0]
    return event
