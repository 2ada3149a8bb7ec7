from datetime import timedelta

from tests.support.remote import Answer
from tests.support.shop import created

NAMES = [f"T{number}" for number in range(12)]


def refunds():
    return [created(name, f"#refund AB-{100000 + number}") for number, name in enumerate(NAMES)]


def alerts(bench):
    return [record["data"]["about"] for name in NAMES for record in bench.records(name, "alert")]


def test_an_outage_delays_tickets_and_hands_none_off_however_long_it_lasts(bench, remote):
    remote.fault = lambda _: Answer(503)
    bench.work(*refunds())
    for minutes in range(2, 20, 2):
        bench.uow_factory.ahead = timedelta(minutes=minutes)
        bench.work()
    assert {bench.ticket(name).standing for name in NAMES} == {"waiting"}
    assert 12 <= len(remote.requests) < 24, "three failures, then a probe now and then, in place of 36 tries"
    assert "12 tickets waiting for the connection shop to answer again" in bench.cli("status").stdout

    remote.fault, bench.uow_factory.ahead = lambda _: None, timedelta(minutes=30)
    bench.work()
    assert (len(remote.refunds), sorted(alerts(bench))) == (12, ["outage", "outage_over"])
    bench.assert_log_is_sound()


def test_work_that_needs_no_connection_goes_on_during_an_outage(bench, remote):
    remote.fault = lambda _: Answer(503)
    bench.work(*refunds())
    bench.work(created("U", "#angry #refund CD-123456"), created("V", "#delivery"))

    assert (bench.ticket("U").agenda.done, len(bench.replies("V"))) == (["escalate", "note_why"], 1)


def test_one_call_that_always_fails_is_no_outage(bench, remote):
    remote.fault = lambda request: "AB-100000" in request.path and Answer(503)
    bench.work(*refunds())

    assert (bench.ticket("T0").standing, len(remote.refunds), alerts(bench)) == ("handed_off", 11, [])


def test_refusals_are_answers_and_open_no_breaker(bench, remote):
    remote.fault = lambda _: Answer(404)
    bench.work(*refunds())

    assert ({bench.ticket(name).standing for name in NAMES}, alerts(bench)) == ({"handed_off"}, [])
