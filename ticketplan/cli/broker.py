"""`ticketplan broker`."""

from contextlib import closing

import typer

from ticketplan.cli import options
from ticketplan.cli.output import show_result

app = typer.Typer(no_args_is_help=True, help="Whose the queues on the broker are.")


@app.command()
def claim(as_json: options.Json = False) -> None:
    """Take over the queues of this prefix from another installation, with the events that wait in them.

    Stop that one's workers first. It is refused from then on.
    """
    from ticketplan.consumers.brokers.factory import open_broker, owned

    with options.installation() as here:
        config = owned(here.settings.consumers(here.broker_url), here.database)
        with closing(open_broker(config)) as broker:
            broker.claim()
    show_result(
        as_json,
        {"queue_prefix": config.queue_prefix, "installation_id": config.installation_id},
        f"The queues {config.queue_prefix}.* now belong to this installation, {config.installation_id}.",
    )
