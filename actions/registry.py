"""The kinds of `do` that this installation can run."""

from importlib.metadata import entry_points

from actions.a2a import A2a
from actions.delegate import Delegate
from actions.edits import Note, Reply, Update
from actions.http import Http
from actions.kinds import Call, Edit, Kind
from actions.mcp import Mcp
from actions.notify import Notify
from actions.routing import Assign, Link
from actions.search import Search
from actions.sql import Sql
from tickets.errors import Unusable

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
            raise Unusable(f"{plug_in} has the name of another kind of action. Rename or uninstall it.")
        try:
            kind = entry.load()
        except Exception as error:
            raise Unusable(f"{plug_in} cannot be loaded: {error!r}. Mend or uninstall it.") from error
        if not (isinstance(kind, type) and issubclass(kind, Call | Edit)):
            raise Unusable(f"{plug_in} must be a subclass of ticketplan.Call or ticketplan.Edit.")
        kinds[entry.name] = kind
    return kinds
