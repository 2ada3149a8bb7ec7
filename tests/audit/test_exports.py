import copy
import json
import re

import psycopg
import pytest

from tests.support.bench import Bench
from tests.support.logs import ASK, NO_SERVERS, ORDER, Notary, as_superuser, forged, parsed, told, written
from tests.support.remote import Answer, Remote
from tests.support.shop import EMAIL, changed, created, message
from tests.support.tenant import ticketplan
from ticketplan.audit.chain.verification import verify
from ticketplan.audit.records import export
from ticketplan.audit.records.replay import replay
from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import digest, key_of

WORDS = "Zahlung für 包裹 \u2028 lost"


@pytest.fixture(scope="module")
def shop(database_url, redis, tag_reader, tmp_path_factory):
    """A small log with every section: two policies, three tickets, two checkpoints. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("shop")
    with Remote() as remote, Bench(database_url, redis.url, tag_reader.url, remote.url, folder) as bench:
        remote.fault = lambda request: request.method == "GET" and Answer(200, {"email": EMAIL, "total": 40.0})
        bench.notary = Notary(bench, folder)
        bench.work(created("A", f"{ASK} {WORDS}"), message("early", "before its ticket"))
        bench.notary.sign()
        bench.publish_policy(changed("team: support", "team: desk"))
        bench.work(created("B", "#delivery"))
        bench.notary.sign()
        bench.lines = bench.export()
        yield bench


def names(problems, line, numbers):
    """Whether a problem names the line: by its place in the file, or by what it is."""
    said = " ".join(problem["problem"] for problem in problems)
    if any(problem["line"] in numbers for problem in problems):
        return True
    if "seq" in line:
        return any((problem["ticket"], problem["seq"]) == (line["ticket"], line["seq"]) for problem in problems)
    if line["kind"] == "checkpoint":
        return f"checkpoint {line['number']} " in said or any(f"checkpoint on line {n}" in said for n in numbers)
    if line["kind"] == "policy":
        return line["hash"][:12] in said
    return "manifest is missing" in said or any(f"manifest on line {n}" in said for n in numbers)


def variations(value):
    """The value with one thing changed, added or left out, at every depth."""
    yield from (other for other in (None, "x", 7, [], "manifest") if other != value)
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield value + 1
    elif isinstance(value, dict | list):
        yield value | {"more": 1} if isinstance(value, dict) else [*value, 1]
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            without = copy.copy(value)
            del without[key]
            yield without
            for inner in variations(value[key]):
                other = copy.copy(value)
                other[key] = inner
                yield other


def test_an_export_ends_with_a_manifest_of_heads_and_counts(shop):
    *lines, manifest = parsed(shop.lines)
    records = [line for line in lines if "seq" in line]

    assert [line["kind"] for line in lines if "seq" not in line] == ["policy"] * 2 + ["checkpoint"] * 2
    assert (manifest["kind"], manifest["records"], manifest["tickets"]) == ("manifest", len(records), 3)
    assert {head["ticket"]: head["hash"] for head in manifest["heads"]} == {r["ticket"]: r["hash"] for r in records}
    assert told(verify(shop.lines)) == []


def test_changing_any_field_of_any_line_is_named(shop):
    tried = 0
    for index, line in enumerate(parsed(shop.lines)):
        # Below the second level every change is one more change to `data`, so a sample does.
        others = list(variations(line))
        shallow = [o for o in others if not isinstance(o, dict) or o.get("data") == line.get("data")]
        for other in shallow + others[::9]:
            lines = [*shop.lines[:index], json.dumps(other), *shop.lines[index + 1 :]]
            problems = verify(lines).problems.listed
            assert any(problem["line"] == index + 1 for problem in problems), (index, other, problems)
            tried += 1
    assert tried > 1000


def test_a_changed_record_is_named_once_by_its_ticket_and_number(shop):
    for index, line in enumerate(parsed(shop.lines)):
        if "seq" in line:
            lines = [*shop.lines[:index], json.dumps(line | {"time": "2020"}), *shop.lines[index + 1 :]]
            [problem] = verify(lines).problems.listed
            assert (problem["ticket"], problem["seq"], problem["line"]) == (line["ticket"], line["seq"], index + 1)


def test_removing_any_line_is_named(shop):
    for index, line in enumerate(parsed(shop.lines)):
        problems = verify(shop.lines[:index] + shop.lines[index + 1 :]).problems.listed
        assert names(problems, line, ()), (index, problems)


def test_moving_or_repeating_any_line_anywhere_is_named(shop):
    for index, line in enumerate(parsed(shop.lines)):
        rest = shop.lines[:index] + shop.lines[index + 1 :]
        for place in set(range(len(shop.lines))) - {index}:
            problems = verify([*rest[:place], shop.lines[index], *rest[place:]]).problems.listed
            # A move past the neighbouring chain is the same thing as that chain's move, so the next line will do.
            assert names(problems, line, (place + 1, place + 2)), (index, place, problems)
        assert names(verify([*shop.lines[: index + 1], *shop.lines[index:]]).problems.listed, line, (index + 2,))


def test_an_export_cut_at_any_point_fails(shop):
    whole = "\n".join(shop.lines)
    for length in range(len(shop.lines[0]), len(whole), 211):
        assert "the manifest is missing" in str(told(verify(whole[:length].split("\n"))))


def test_a_manifest_of_several_lines_must_be_whole(shop, monkeypatch):
    monkeypatch.setattr(export, "HEADS_PER_LINE", 1)
    lines = shop.export()

    assert told(verify(lines)) == []
    assert (None, "part 2 of the manifest is missing or moved") in told(verify(lines[:-3] + lines[-2:]))
    assert verify([*lines[:-4], lines[-3], lines[-4], *lines[-2:]]).problems.count


def like_javascript(line):
    return json.dumps(json.loads(line, parse_float=lambda text: int(float(text))), ensure_ascii=False)


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\r\n".join(lines) + "\r\n",
        lambda lines: "\ufeff" + "\n\n".join(lines),
        lambda lines: "\n".join(json.dumps(dict(reversed(line.items()))) for line in parsed(lines)),
        lambda lines: "\n".join(map(like_javascript, lines)),
        lambda lines: "\n".join(json.dumps(json.loads(line, parse_int=float)) for line in lines),
    ],
    ids=["crlf", "bom and empty lines", "other order and escapes", "javascript", "floats"],
)
def test_an_export_saved_another_way_verifies_with_no_server(shop, tmp_path, save):
    (tmp_path / "log").write_bytes(save(shop.lines).encode())
    key = "--public-key", shop.notary.public_file

    [result] = ticketplan("audit", "verify", tmp_path / "log", *key, "--json", env=NO_SERVERS).json

    assert (result["ok"], result["records"], result["problems"]) == (True, shop.count("audit_records"), [])


def test_a_stray_first_line_is_the_only_problem_named(shop, tmp_path):
    log = written(tmp_path / "log", ["# exported on Monday", *shop.lines])
    against = "--public-key", shop.notary.public_file, "--checkpoints", shop.notary.folder

    [result] = ticketplan("audit", "verify", log, *against, "--json", env=NO_SERVERS, status=1).json

    assert [problem["line"] for problem in result["problems"]] == [1]


def test_the_commands_export_replays_from_a_pipe_with_no_server(shop):
    exported = shop.cli("audit", "export").stdout

    [result] = ticketplan("audit", "replay", "-", "--json", env=NO_SERVERS, input=exported).json

    assert result["ok"] and result["decisions"] == sum(line["kind"] == "decision" for line in parsed(shop.lines)) > 0


@pytest.mark.parametrize("content", [[], [""], ["id,title"], [b"\xff\x00\x89PNG"], ["[" * 100_000], ["[1]", "{}"]])
def test_what_is_no_export_is_refused(content):
    for check in (verify, replay):
        with pytest.raises(UsageError, match="not an audit export"):
            check(content)


def test_the_command_tells_an_unusable_file_from_a_failed_check(shop, tmp_path):
    damaged = "\n".join(shop.lines).encode().replace(b"Zahlung", b"Zahl\xffng")
    (tmp_path / "damaged").write_bytes(damaged)

    assert "cannot be read" in shop.cli("audit", "verify", tmp_path / "absent", status=2).stderr
    assert "not an audit export" in shop.cli("audit", "verify", written(tmp_path / "empty", []), status=2).stderr
    assert "ticket A, record 1, line" in shop.cli("audit", "verify", tmp_path / "damaged", status=1).stdout


@pytest.mark.parametrize("change", [{"time": "2020-01-01T00:00:00Z"}, {"ticket": "B"}, {"hash": "0" * 64}])
def test_replay_names_a_decision_whose_hash_does_not_hold_although_its_plan_does(shop, change):
    lines = parsed(shop.lines)
    decision = next(line for line in lines if line["kind"] == "decision" and line["ticket"] == "A")
    decision |= change

    [problem] = replay(map(json.dumps, lines)).problems.listed

    assert (problem["problem"], problem["seq"]) == ("this record was changed", decision["seq"])


def test_replay_names_a_changed_policy_that_claims_an_erasure_which_is_not_on_record(shop):
    policy, *rest = parsed(shop.lines)
    policy |= {"document": (document := policy["document"] + " "), "after_erasure": digest(document)}

    [problem] = replay(map(json.dumps, [policy, *rest])).problems.listed

    assert (problem["problem"], problem["line"]) == ("this policy was changed", 1)


def test_the_chain_holds_no_customer_text(shop):
    bare = shop.cli("audit", "export", "--no-text").stdout.splitlines()

    for text in ("Zahlung", "包裹", ORDER, EMAIL, "c-1"):
        assert text in "".join(shop.lines) and text not in "".join(bare)
    assert told(shop.notary.verify(bare)) == told(replay(bare)) == []


@pytest.mark.parametrize(
    "doctor",
    [
        lambda data: data["plan"].pop(),
        lambda data: data["facts"]["intent"].update(value="other", plausible=["other"]),
        lambda data: data["barred"].update(refund="once"),
        lambda data: data.update(cost="1"),
        lambda data: data.update(facts=None),
        lambda data: data.update(policy="0" * 64),
    ],
)
def test_replay_catches_a_doctored_decision_whose_hashes_were_mended(shop, doctor):
    lines = parsed(shop.lines)
    decision = next(line for line in lines if line["kind"] == "decision" and line["ticket"] == "A")
    doctor(decision["data"])

    [problem] = replay(forged(lines)).problems.listed

    assert (problem["ticket"], problem["seq"]) == ("A", decision["seq"])


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE audit_records SET body = ''",
        "DELETE FROM audit_records",
        "TRUNCATE audit_records",
        "UPDATE audit_attachments SET body = ''",
        "UPDATE checkpoints SET body = ''",
        "DELETE FROM checkpoints",
    ],
)
def test_the_applications_role_cannot_change_the_log(shop, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        shop.sql(statement)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("UPDATE audit_records SET body = replace(body, 'refund', 'other') WHERE {} AND seq = 2", "was changed"),
        ("UPDATE audit_records SET body = 'rubbish' WHERE {} AND seq = 2", "missing or moved"),
        ("DELETE FROM audit_records WHERE {} AND seq = 2", "missing or moved"),
        ("DELETE FROM audit_records WHERE {} AND seq > 1", "is missing"),
        ("UPDATE audit_attachments SET body = replace(body, 'AB-', 'CD-') WHERE {} AND seq = 2", "was changed"),
        ("DELETE FROM audit_attachments WHERE {} AND seq = 2", "is gone"),
    ],
)
def test_a_superusers_change_in_the_database_is_named(bench, database_url, statement, problem):
    bench.work(created("A", ASK))
    as_superuser(database_url, statement.format("(tenant_id, ticket_id) = (%s, %s)"), [bench.name, key_of("shop", "A")])

    found = verify(bench.export()).problems.listed

    assert any((one["ticket"], one["seq"]) == ("A", 2) and problem in one["problem"] for one in found), found


def test_show_tells_the_story_in_order(shop):
    story = " ".join(shop.cli("audit", "show", "A").stdout.split())

    beats = ["opened the ticket", "The model read it", "Planned: look_up_order → refund → confirm_refund"]
    beats += ["Began refund", "Did refund", "refunded false → true", f"We have refunded order {ORDER}", "Now done"]
    assert re.search(".*".join(map(re.escape, beats)), story), story
    assert shop.cli("audit", "show", "A", "--json").json == shop.records("A")


def test_show_keeps_control_characters_and_markup_as_text(bench):
    nasty = "[bold red]x[/] [/oops] :smile: \x1b[2J\x1b]0;title\x07\x9b\u202e\r"
    author = {"role": "customer", "email": nasty}
    bench.work(created(f"T{nasty}", nasty, title=nasty, tags=[nasty], fields={nasty: nasty}, author=author))

    story = bench.cli("audit", "show", f"T{nasty}").stdout

    assert story.count("[bold red]x[/] [/oops] :smile:") >= 4
    assert not re.search("[\x1b\x07\x9b\u202e]", story + "".join(bench.export()).replace("\u202e", ""))


def test_replay_does_not_pass_an_export_that_was_cut_short(shop):
    assert "cut short" in str(replay(shop.lines[:-1]).problems.listed)


def test_a_manifest_cannot_excuse_one_missing_text_by_claiming_that_there_is_none(shop):
    lines = parsed(shop.lines)
    next(line for line in lines if line.get("attached"))["attached"] = None
    lines[-1]["with_text"] = False

    assert "has no text, and it has some" in str(verify(forged(lines)).problems.listed)
