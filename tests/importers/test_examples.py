import pytest

from tests.support.shared_data import shared_file
from ticketplan.importers.examples import read_examples


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"Now, please",high\nKeine Eile,low\n',
        "\ufeffUrgency examples\r\n\r\nLabel; TEXT ;Note\r\nhigh;Now, please;\r\n;;\r\nlow;Keine Eile;German\r\n",
    ],
)
def test_examples_read_the_same_however_they_were_saved(tmp_path, content):
    (tmp_path / "urgency.csv").write_bytes(content.encode())
    assert read_examples(tmp_path / "urgency.csv") == [("Now, please", "high"), ("Keine Eile", "low")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"text,label\nHello,low\nHello,\n", r"urgency.csv:3: the example has no label"),
        (b"text,label\nNow, please,high\n", r"urgency.csv:2: the row has 3 cells"),
        (b"text,label\nGr\xf6\xdfe,low\n", r"urgency.csv:2: not UTF-8 text; save the file as UTF-8"),
        (b"Hello,low\n", r"urgency.csv:1: the columns text and label are needed"),
        (b"text,label\n", r"urgency.csv:1: there are no examples"),
        (b"", r"urgency.csv is empty"),
    ],
)
def test_a_mistake_names_the_file_and_line(tmp_path, content, message):
    (tmp_path / "urgency.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_examples(tmp_path / "urgency.csv")


def test_a_public_labelled_set_reads_whole():
    examples = read_examples(shared_file("labelled/banking77_train.csv"))
    assert (len(examples), len({label for _, label in examples})) == (10_003, 77)
