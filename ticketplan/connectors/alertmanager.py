"""Prometheus Alertmanager, in only. Each time that an alert starts to fire is one ticket."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from ticketplan.connectors.base import Heard, Helpdesk, Webhook
from ticketplan.connectors.event_builders import author, event, expecting, fingerprint, json_body, moment, said
from ticketplan.connectors.names import Names
from ticketplan.connectors.signatures import check_secret
from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event

_SEVERITIES = Names.model_validate(
    {"priority": {"urgent": ["critical", "page"], "high": "error", "normal": "warning", "low": ["info", "none"]}}
)


class Alertmanager(Helpdesk):
    priority_label: str = "severity"
    team_label: str = "team"
    names: Names = Names()

    def verify(self, webhook: Webhook) -> None:
        check_secret(self.secret, webhook)

    def hear(self, webhook: Webhook) -> Heard:
        body = json_body(webhook)
        with expecting("an Alertmanager notification"):
            events = [one for alert in body["alerts"] for one in self._episode(alert)]
        return Heard(events, ignored=None if events else "the notification holds no alert")

    def _episode(self, alert: Mapping[str, Any]) -> Iterator[Event]:
        if alert["status"] not in ("firing", "resolved"):
            raise InvalidEventError("an alert's status is neither firing nor resolved")
        began = moment(alert["startsAt"])
        ticket = f"{alert.get('fingerprint') or fingerprint(alert['labels'])}-{_compact(began)}"
        by = author("helpdesk", name="Alertmanager")
        # Also with a resolution, in case the notice of its firing was lost.
        yield event(self.name, "created", ticket, f"{ticket}:created", began, self._described(alert) | {"author": by})
        if alert["status"] == "resolved":
            # An end that is not known is given as the year 1.
            ended = max(began, moment(alert.get("endsAt") or alert["startsAt"]))
            yield event(self.name, "updated", ticket, f"{ticket}:resolved", ended, {"status": "solved", "author": by})

    def _described(self, alert: Mapping[str, Any]) -> dict[str, Any]:
        labels, notes = alert["labels"], alert.get("annotations") or {}
        link = {"generator_url": alert["generatorURL"]} if alert.get("generatorURL") else {}
        listed = {name: value for name, value in notes.items() if name not in ("summary", "description")}
        lines = [f"{name}: {value}" for name, value in (*sorted(labels.items()), *sorted(listed.items()))]
        naming = self.names.over(_SEVERITIES)
        known = {
            "priority": naming.ours("priority", labels.get(self.priority_label)),
            "team": naming.ours("team", labels.get(self.team_label)),
        }
        return {
            "title": ": ".join(filter(None, (labels.get("alertname"), notes.get("summary")))) or "Alert",
            **said("\n\n".join(filter(None, (notes.get("description"), "\n".join(lines))))),
            **{name: value for name, value in known.items() if value},
            "fields": link | notes | labels,
        }


def _compact(time: datetime) -> str:
    return f"{time:%Y%m%dT%H%M%S}Z"
