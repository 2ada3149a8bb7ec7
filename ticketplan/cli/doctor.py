"""`ticketplan doctor`."""

from collections import Counter

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, emit, paragraph, say, show

_LEADS = {"ok": ("ok     ", None), "warning": ("check  ", "yellow"), "wrong": ("WRONG  ", "red")}


def doctor(as_json: options.Json = False) -> None:
    """Say what is misconfigured, and the fix. Give it the workers' settings."""
    from ticketplan.doctor.checks import examine

    verdicts: Counter[str] = Counter()
    for finding in examine(say):
        verdicts[finding.verdict] += 1
        if as_json:
            emit(finding._asdict())
        else:
            lead, style = _LEADS[finding.verdict]
            paragraph(finding.check + f": {finding.detail}" * bool(finding.detail), style, lead=lead)
    if not as_json:
        mend = f"{count(verdicts['wrong'], 'thing')} to mend" if verdicts["wrong"] else "Nothing is wrong"
        show(f"\n{mend}" + (f"; {verdicts['warning']} to check." if verdicts["warning"] else "."), "bold")
    raise typer.Exit(1 if verdicts["wrong"] else 0)
