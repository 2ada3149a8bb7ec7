"""The `eval` commands. With none named, it is `eval run`."""

from typing import Any

import typer
from typer.core import TyperGroup

from ticketplan.cli import options
from ticketplan.cli.evaluation import cases, compare, history, judges, run


class _RunByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = args and (args[0] in self.commands or args[0] == "--help")
        return super().parse_args(ctx, args if is_named else ["run", *args])


app = typer.Typer(
    cls=_RunByDefault,
    help="Score the agent on golden cases. `ticketplan eval [DATASET] [--policy P] [--smoke]` is short for `eval run`.",
)
options.add_commands(
    app,
    {
        "run": run.run,
        "show": history.show_run,
        "history": history.history,
        "add": cases.add,
        "review": cases.review,
        "compare": compare.compare,
        "calibrate": judges.calibrate,
        "recheck": judges.recheck,
    },
)
