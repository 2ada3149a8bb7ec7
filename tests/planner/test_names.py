import pytest

from ticketplan.planner.expressions.evaluator import MISSING, evaluate
from ticketplan.planner.expressions.names import keys_read, names_in


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("no template: results.a", []),
        ("{{ results.a['b'].lines[0].id }}", ["results.a.b.lines"]),
        ("{{ results[details.which].total }}", ["results", "details.which"]),
        (
            "{{ ticket.title.startswith(details.x) }} {{ requester.get('tier') }}",
            ["ticket.title", "details.x", "requester.tier"],
        ),
        (
            "{% for a, b in pairs if a.ok %}{{ a.x }}{{ loop.index }}{{ c }}{% else %}{{ b }}{% endfor %}",
            ["pairs", "b", "c"],
        ),
        ("{% for results in results.a %}{{ results.b }}{% endfor %}{{ results.c }}", ["results.a", "results.c"]),
        ("{% if a %}{{ b }}{% elif c %}{{ d if e else f }}{% endif %}", ["a", "b", "c", "e", "d", "f"]),
    ],
)
def test_a_template_reads_the_paths_that_it_writes_out(template, expected):
    assert [".".join(use.path) for use in names_in({"key": [template]})] == expected


def test_whatever_takes_a_root_as_a_whole_reads_all_its_keys():
    assert keys_read(names_in("{{ results.b.x }}{{ details.a }}"), "results", ["a", "b"]) == ["b"]
    assert keys_read(names_in("{{ results | tojson }}"), "results", ["a", "b"]) == ["a", "b"]


def test_a_remembered_fallback_is_not_given_for_a_missing_record():
    assert [evaluate("a.get('b', 1)", scope) for scope in ({"a": {}}, {})] == [1, MISSING]
