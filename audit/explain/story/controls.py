"""The parts of a ticket's story that are about modes, waiting lines and other tickets."""

from ticketplan.audit.explain.phrases import Paragraph
from ticketplan.audit.records.payloads import Record


def paragraph(record: Record) -> Paragraph:
    """Empty for a record about anything else."""
    match record["kind"]:
        case "shadow":
            yield "The ticket is in shadow mode: from here on, nothing is written."
        case "went_live":
            yield "The ticket went live."
            if undone := record["data"]["undone"]:
                yield f"What was simulated no longer counts: {', '.join(undone)}."
            if record["data"].get("backlog"):
                yield "People may have done that by hand, so it stays with them until the customer writes again."
        case "hold":
            yield f"{record['data']['action']} waits for {record['data']['awaited']}."
        case "parked":
            yield f"Parked for a person: {record['data']['reason']}."
        case "alert":
            yield f"Alert: {record['data']['text']}."
        case "link":
            if (link := record["data"])["original"]:
                yield f"Linked as a duplicate of {link['original']} (similarity {link['similarity']})."
            else:
                yield (
                    f"No open ticket is like this one (similarity {link['similarity']} at most), so it is an original."
                )
        case "original":
            yield f"Its original, {record['data']['original']}, is {'solved' if record['data']['solved'] else 'open'}."
        case "merged":
            yield f"{record['data']['ticket']} was merged into this ticket."
