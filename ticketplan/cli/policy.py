"""`ticketplan policy`."""

import typer

from ticketplan.cli import options, policy_check, policy_diff, policy_init, policy_test, policy_versions

app = typer.Typer(no_args_is_help=True, help="Write, prove, test, compare and publish policies.")
options.add_commands(
    app,
    {
        "init": policy_init.init,
        "check": policy_check.check,
        "test": policy_test.run_scenarios,
        "diff": policy_diff.diff,
        "publish": policy_versions.publish,
        "history": policy_versions.history,
        "rollback": policy_versions.rollback,
        "show": policy_versions.show_version,
        "graph": policy_init.graph,
        "schema": policy_init.schema,
    },
)
