"""Every deployment signs, and a log that nothing vouches for is not in order."""

import psycopg
import pytest

from tests.support.shop import created
from tests.support.tenant import ticketplan
from ticketplan import checkpoints
from ticketplan.audit.chain import files
from ticketplan.service import maintenance


def verdict(bench, *arguments, status=0, **settings):
    env = {f"TICKETPLAN_{name.upper()}": value for name, value in settings.items()}
    [found] = bench.cli("audit", "verify", *arguments, "--json", env=env, status=status).json
    assert found["ok"] == (status == 0)
    return found


def clock_signs(bench, **settings):
    signer = checkpoints.signer(bench.settings.model_copy(update=settings), bench.database)
    return signer.catch_up(bench.name)


@pytest.fixture
def worked(bench):
    bench.work(created("A", "#delivery"), created("B", "#delivery"))
    return bench


def test_with_no_key_set_a_removed_ticket_shows_on_every_machine(worked, api, database_url, tmp_path):
    key, elsewhere = worked.key("audit"), tmp_path / "elsewhere"
    assert "nothing vouches" in verdict(worked, status=1)["problems"][0]["problem"]
    signer = checkpoints.signer(worked.settings, worked.database)
    list(maintenance.first_checkpoints(signer).pieces(worked.name))
    assert verdict(worked, home=elsewhere)["keys_from_database"] and api.get(key, "/v1/audit/verify")["ok"]

    with psycopg.connect(
        database_url, options="-c search_path=ticketplan -c session_replication_role=replica"
    ) as admin:
        for table, column in (("audit_records", "ticket_id"), ("audit_attachments", "ticket_id"), ("tickets", "id")):
            statement = f"DELETE FROM {table} WHERE tenant_id = %s AND {column} = %s"
            admin.execute(statement, [worked.name, worked.ticket("A").key])

    for found in (verdict(worked, home=elsewhere, status=1), api.get(key, "/v1/audit/verify")):
        assert not found["ok"] and "this ticket was removed" in found["problems"][0]["problem"]
    assert not elsewhere.exists()


def test_clocks_with_keys_of_their_own_sign_one_log_and_their_keys_can_be_pinned(worked, tmp_path):
    clock_signs(worked)
    worked.work(created("C", "#delivery"))
    # The second has no home that it can write to.
    (tmp_path / "file").touch()
    clock_signs(worked, home=tmp_path / "file" / "home", checkpoint_dir=tmp_path / "second")
    (tmp_path / "public.pem").write_text(worked.cli("audit", "public-key").stdout)

    found = verdict(worked, public_key=tmp_path / "public.pem")

    assert (found["checkpoints"], found["unsigned_records"], found["keys_from_database"]) == (2, 0, False)


def test_a_shell_that_lacks_the_configured_key_does_not_sign_with_another(worked, tmp_path):
    files.create_key(tmp_path / "key.pem")
    clock_signs(worked, signing_key=tmp_path / "key.pem")
    worked.work(created("C", "#delivery"))

    assert "TICKETPLAN_SIGNING_KEY" in worked.cli("audit", "checkpoint", status=2).stderr
    assert verdict(worked)["checkpoints"] == 1


def test_a_file_is_checked_with_the_installations_key_unless_another_is_named(worked, tmp_path):
    ours, theirs, log = tmp_path / "ours.pem", tmp_path / "theirs.pem", tmp_path / "log"
    files.create_key(ours)
    (tmp_path / "public.pem").write_text(ticketplan("audit", "keygen", theirs).stdout)
    clock_signs(worked, signing_key=theirs, checkpoint_dir=tmp_path / "theirs")
    log.write_text("\n".join(worked.export()))

    assert "was signed by the key" in verdict(worked, log, signing_key=ours, status=1)["problems"][0]["problem"]
    assert verdict(worked, log, signing_key=theirs)["checkpoints"] == 1
    assert verdict(worked, log, "--public-key", tmp_path / "public.pem", signing_key=ours)["checkpoints"] == 1
    assert "--public-key" in verdict(worked, log, database_url="", status=1)["problems"][0]["problem"]
