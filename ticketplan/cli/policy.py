"""`ticketplan policy`."""

import typer

from ticketplan.cli import policy_check, policy_diff, policy_init, policy_test, policy_versions

app = typer.Typer(no_args_is_help=True, help="Write, prove, test, compare and publish policies.")
app.command()(policy_init.init)
app.command()(policy_check.check)
app.command("test")(policy_test.run_scenarios)
app.command()(policy_diff.diff)
app.command()(policy_versions.publish)
app.command()(policy_versions.history)
app.command()(policy_versions.rollback)
app.command("show")(policy_versions.show_version)
app.command()(policy_init.graph)
app.command()(policy_init.schema)
