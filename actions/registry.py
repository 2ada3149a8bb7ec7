"""The kinds of `do` that this installation can run."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from inspect import getmembers, isclass
from pkgutil import iter_modules

from ticketplan import actions
from ticketplan.actions.kinds import Call, Edit, Kind
from ticketplan.domain.errors import UsageError

ENTRY_POINT = "ticketplan.actions"


@cache
def built_in_kinds() -> dict[str, type[Kind]]:
    """Each class in this package's modules that has a `kind_name`."""
    names = [one.name for one in iter_modules(actions.__path__, f"{actions.__name__}.") if not one.ispkg]
    classes = [one for name in names for _, one in getmembers(import_module(name), isclass)]
    return {one.kind_name: one for one in classes if issubclass(one, Kind) and vars(one).get("kind_name")}


def edit_kinds(kinds: Mapping[str, type[Kind]]) -> frozenset[str]:
    """The names of those that stay on the ticket."""
    return frozenset(name for name, kind in kinds.items() if issubclass(kind, Edit) and not kind.calls_out)


def installed_kinds() -> dict[str, type[Kind]]:
    kinds = dict(built_in_kinds())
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
