from tests.support.remote import DROP
from tests.support.shop import REFUND, created, message

ORDER = "AB-123456"
ASK = f"#refund {ORDER}"


def test_a_paused_tenant_takes_events_in_does_nothing_and_goes_on_when_resumed(bench, remote):
    bench.cli("pause")
    bench.work(created("T", ASK), created("U", "It rains"))
    assert (remote.requests, bench.outcomes("T"), bench.outcomes("U")) == ([], [], [])
    assert bench.ticket("T").facts["intent"] == "refund"
    assert "2 tickets waiting for the tenant to be resumed" in bench.cli("status").stdout
    assert "Waiting for the tenant to be resumed" in bench.cli("explain", "T").stdout

    bench.cli("resume")
    bench.work()
    assert (bench.ticket("T").agenda.done, bench.ticket("U").standing) == (REFUND, "handed_off")
    assert bench.count("places") == 0
    bench.assert_log_is_sound()


def test_a_paused_action_holds_only_its_own_goal_and_hands_nothing_off(bench, remote):
    bench.controls.pause(["refund"])
    bench.work(created("T", f"#angry {ASK}"))
    assert (remote.posts(), bench.ticket("T").standing) == ([], "waiting")
    assert "escalate" in bench.ticket("T").agenda.done
    assert "refund waits for refund to be resumed" in bench.cli("audit", "show", "T").stdout

    bench.controls.resume(["refund"])
    bench.work()
    assert remote.refunds == [ORDER]
    bench.assert_log_is_sound()


def test_what_the_customer_says_during_a_pause_counts_when_it_ends(bench, remote):
    bench.controls.pause()
    bench.work(created("T", ASK))
    bench.work(message("T", "Do not refund, #delivery is fine"))
    bench.controls.resume()
    bench.work()

    assert (remote.posts(), bench.replies("T")) == ([], ["It is on its way."])


def test_a_pause_keeps_an_unanswered_write_from_being_sent_again(bench, remote):
    remote.fault = lambda request: request.method == "POST" and (bench.controls.pause() or DROP)
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: ("refund", "unknown") in bench.outcomes("T"))
    first = bench.ticket("T").work
    bench.run_until(lambda: bench.ticket("T").work != first)

    assert len(remote.posts()) == 1


def test_resuming_the_tenant_leaves_an_action_that_was_paused_by_name(bench):
    bench.controls.pause(["refund"])
    bench.controls.pause()

    assert bench.cli("resume", "--json").json[0]["paused_actions"] == ["refund"]
    assert "Name what is: refund" in bench.cli("resume", status=1).stderr


def test_a_broken_connections_file_does_not_stand_in_the_way_of_a_pause(bench):
    bench.settings.connections.write_text("connections: [")

    assert bench.cli("pause", "--json").json[0]["paused"]
