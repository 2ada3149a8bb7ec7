from tests.support.shop import created

POLICY = """
version: 1
name: notes
facts: {noted: {from: agent}}
goals: [{name: note, want: {noted: true}}]
actions: [{name: leave_note, gives: {noted: true}, do: {note: "About {{ ticket.title }}"}}]
"""


def test_a_note_is_rendered_and_kept_from_the_customer(bench):
    bench.publish_policy(POLICY)
    bench.work(created("T-1", "Hello", title="a parcel"))

    assert bench.outcomes("T-1") == [("leave_note", "done")]
    assert bench.sql("SELECT body FROM messages WHERE NOT public") == [("About a parcel",)]
    assert bench.replies("T-1") == []
