"""The kinds of helpdesk. Each is imported when it is first named."""

from pkgutil import resolve_name

from ticketplan.connectors.base import Helpdesk

KINDS = {
    "native": "base:Helpdesk",
    "email": "email:Email",
    "alertmanager": "alertmanager:Alertmanager",
    "request-tracker": "request_tracker:RequestTracker",
    "zendesk": "zendesk:Zendesk",
    "jira": "jira:Jira",
    "zammad": "zammad:Zammad",
    "github": "github:GitHub",
    "freshdesk": "generic:Generic",
    "chatwoot": "generic:Generic",
    "generic": "generic:Generic",
}


def connector(kind: str) -> type[Helpdesk]:
    found: type[Helpdesk] = resolve_name(f"ticketplan.connectors.{KINDS[kind]}")
    return found
