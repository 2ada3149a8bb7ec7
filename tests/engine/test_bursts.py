from tests.support.shop import SHOP, created, message, now


def test_messages_that_follow_each_other_closely_get_one_answer_and_other_goals_do_not_wait(bench):
    bench.publish_policy(SHOP + "burst: 2s")
    bench.ingest(*now(created("T", "#angry #delivery")))
    bench.run_until(lambda: "note_why" in bench.ticket("T").agenda.done)
    for text in ("#delivery it is a lamp", "#delivery ordered on Monday"):
        bench.ingest(*now(message("T", text)))
        bench.run_until(lambda: bench.ticket("T").course)
    assert bench.replies("T") == []

    bench.work()
    assert bench.replies("T") == ["It is on its way."]
