"""The kinds of `do` that this installation can run."""

from importlib.metadata import entry_points

from ticketplan.actions.a2a import A2a
from ticketplan.actions.delegate import Delegate
from ticketplan.actions.edits import Note, Reply, Update
from ticketplan.actions.http import Http
from ticketplan.actions.kinds import Call, Edit, Kind
from ticketplan.actions.mcp import Mcp
from ticketplan.actions.notify import Notify
from ticketplan.actions.routing import Assign, Link
from ticketplan.actions.search import Search
from ticketplan.actions.sql import Sql
from ticketplan.domain.errors import UsageError

ENTRY_POINT = "ticketplan.actions"

_BUILT_IN: dict[str, type[Kind]] = {
    "update": Update,
    "note": Note,
    "reply": Reply,
    "assign": Assign,
    "link": Link,
    "search": Search,
    "http": Http,
    "sql": Sql,
    "notify": Notify,
    "mcp": Mcp,
    "a2a": A2a,
    "delegate": Delegate,
}


def installed_kinds() -> dict[str, type[Kind]]:
    kinds = dict(_BUILT_IN)
    for entry in entry_points(group=ENTRY_POINT):
        plug_in = f"The plug-in {entry.name} ({entry.value})"
        if entry.name in kinds:
            raise UsageError(f"{plug_in} has the name of another kind of action. Rename or uninstall it.")
        try:
            kind = entry.load()
        except Exception as error:
            raise UsageError(f"{plug_in} cannot be loaded: {error!r}. Mend or uninstall it.") from error
        if not (isinstance(kind, type) and issubclass(kind, Call | Edit)):
            raise UsageError(f"{plug_in} must be a subclass of ticketplan.Call or ticketplan.Edit.")
        kinds[entry.name] = kind
    return kinds
