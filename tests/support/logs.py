"""For tests of the audit log: a signer, a superuser, and a forger who recomputes every hash that needs no key."""

import json
from datetime import UTC, datetime

import psycopg

from ticketplan.audit.chain import files
from ticketplan.audit.chain.signer import Signer
from ticketplan.audit.chain.verification import verify
from ticketplan.domain.keys import canonical, digest, key_of, timestamp

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"
NO_SERVERS = {
    "TICKETPLAN_DATABASE_URL": "postgresql://nobody@/none?host=/nonexistent",
    "TICKETPLAN_BROKER_URL": "redis+socket:///nonexistent/redis.sock",
}


class Notary:
    """A tenant's signing key and outside copy, both in its environment too."""

    def __init__(self, tenant, folder, **how):
        self.tenant, self.folder = tenant, folder / "checkpoints"
        self.key_file, self.public_file = folder / "key.pem", folder / "public.pem"
        files.create_key(self.key_file)
        self.key = files.private_key(self.key_file)
        self.public_file.write_text(files.public_pem(self.key.public_key()))
        self.signer = Signer(tenant.database, self.key, self.folder, **how)
        tenant.env |= {"TICKETPLAN_SIGNING_KEY": self.key_file, "TICKETPLAN_CHECKPOINT_DIR": self.folder}

    def sign(self):
        return self.signer.catch_up(self.tenant.name)

    def copies(self):
        return sorted((self.folder / self.tenant.name).rglob("*.json"))

    def verify(self, lines=None, *, outside=True):
        kept = files.outside_checkpoints(self.folder, self.tenant.name) if outside else ()
        return verify(lines or self.tenant.export(), [self.key.public_key()], kept, current=lines is None)


def as_superuser(url, statement, parameters=None):
    with psycopg.connect(url, autocommit=True, options="-c search_path=ticketplan") as connection:
        cursor = connection.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else None


def told(result):
    return [(problem["ticket"], problem["problem"]) for problem in result.problems.listed]


def parsed(lines):
    return [json.loads(line) for line in lines]


def written(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def rehashed(line):
    rest = {name: value for name, value in line.items() if name not in ("hash", "attached")}
    return line | {"hash": digest(canonical(rest))}


def forged(lines, **manifest):
    """The parsed lines as an export with new links, hashes and manifest."""
    heads, out = {}, []
    for line in lines[:-1]:
        if "seq" in line:
            last = heads.get(line["ticket"], {"records": 0, "hash": None})
            line = rehashed(line | {"seq": last["records"] + 1, "prev": last["hash"]})
            heads[line["ticket"]] = {key: line[key] for key in ("source", "ticket", "hash")} | {"records": line["seq"]}
        out.append(line)
    counts = {
        "heads": list(heads.values()),
        "tickets": len(heads),
        "records": sum(head["records"] for head in heads.values()),
        "checkpoints": sum(line["kind"] == "checkpoint" for line in out),
        "time": timestamp(datetime.now(UTC)),
    }
    return [json.dumps(line) for line in (*out, rehashed(lines[-1] | counts | manifest))]


def rewrite_in_database(url, tenant, subject, change):
    """Changes a stored chain and mends its hashes and its head."""
    records = [change(record) for record in tenant.records(subject)]
    place = {"tenant": tenant.name, "ticket": key_of("shop", subject)}
    for record in parsed(forged([*records, {}]))[:-1]:
        body = canonical({name: value for name, value in record.items() if name not in ("hash", "attached")})
        as_superuser(
            url,
            """WITH head AS (UPDATE tickets SET audit_head = %(hash)s WHERE (tenant_id, id) = (%(tenant)s, %(ticket)s))
               UPDATE audit_records SET body = %(body)s, hash = %(hash)s
               WHERE (tenant_id, ticket_id, seq) = (%(tenant)s, %(ticket)s, %(seq)s)""",
            place | {"body": body, "hash": record["hash"], "seq": record["seq"]},
        )
