"""The shop starter, with the embedded model reading every text."""

from benchmarks.rig import system
from benchmarks.rig.beside import compared
from benchmarks.rig.report import report
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers
from ticketplan.nlp.config import DEFAULT_EMBEDDING_MODEL
from ticketplan.policy_files import load_policy


def main():
    policy = load_policy(None)
    # Its examples are a sentence or two, and real tickets are longer.
    said = [text for text, _ in policy.facts["intent"].labelled()]
    texts = [" ".join(said[start::200]) for start in range(200)]
    with (
        system.postgres() as postgres,
        servers.redis() as redis,
        Ticketplan(postgres, "redis", redis, policy, embedding_model=DEFAULT_EMBEDDING_MODEL) as reading,
        Ticketplan(postgres, "redis", redis) as plain,
    ):
        row = compared(reading, plain, texts)
        read = "SELECT count(*) FROM audit_records WHERE kind = 'extraction' AND body LIKE '%intent%'"
        if reading.admin.execute(read).fetchone()[0] != reading.sent:
            raise SystemExit("Not every text was read.")
        length = round(sum(map(len, texts)) / len(texts))
        report([row | {"characters": length, "nlp_mb": reading.peak_mb()["nlp"]}])


if __name__ == "__main__":
    main()
