"""Messages that resemble a request and are none. The texts are model-written."""

from tests.support.chat import Chat
from ticketplan.policy_files import load_policy

POLICY = """
version: 1
name: addresses
requests:
  change_address:
    describe: change the delivery address
    examples: [I want to change my address, Please update my address, The address is wrong]
    reply: We have noted that.
"""


def test_counter_examples_keep_a_lookalike_from_opening_a_request(reader):
    taught = f"{POLICY}    counter_examples: [Please update my e-mail address, I have a new email address]\n"
    plain, warned, asked = Chat(POLICY, reader), Chat(taught, reader), Chat(taught, reader)
    for chat in (plain, warned):
        chat.say("I'd like to change my email address")
    asked.say("I'd like to change my delivery address")
    assert plain.requests == asked.requests == [("change_address", "done")]
    assert warned.requests == []


def test_a_file_gives_as_counter_examples_the_rows_that_name_no_request(tmp_path):
    (tmp_path / "texts.csv").write_text("text,label\nI have moved,change_address\nMy email is new,other\n")
    (tmp_path / "policy.yaml").write_text(f"{POLICY}    counter_examples: texts.csv\n")
    assert load_policy(tmp_path).requests["change_address"].counter_examples == ("My email is new",)
