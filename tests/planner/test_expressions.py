from urllib.parse import quote

import pytest

from ticketplan.planner.expressions.evaluator import (
    MISSING,
    TemplateError,
    compile_source,
    evaluate,
    render,
    render_tree,
)

SCOPE = {
    "ticket": {"title": "Late & lost", "tags": ["vip", "web"], "team": None, "body": "{{ 7 * 7 }}"},
    "requester": {"items": 3, "total": "n/a"},
    "results": {"sale": {"total": 12.5, "lines": [{"sku": "A", "count": 2}, {"sku": "B", "count": 1}]}},
    "nothing": None,
}


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        ("'vip' in ticket.tags and results.sale.total < 100", True),
        ("requester.items", 3),
        ("ticket.items is defined", False),
        ("ticket.team is defined", False),
        ("nothing is defined", False),
        ("a.b.c is not defined", True),
        ("a.b[0].c|default(4)", 4),
        ("ticket.team|default(a.b)|default('none')", "none"),
        ("requester.items|default(a.b)", 3),
        ("[]|first|default(1)", 1),
        ("ticket.team is defined and ticket.team == 'x'", False),
        ("ticket.title.lower().startswith('late')", True),
        ("results.sale.lines|map(attribute='count')|sum", 3),
        ("results.sale.lines|selectattr('sku', 'eq', 'Z')|length", 0),
        ("'%.2f'|format(results.sale.total)", "12.50"),
        ("requester.total|int(-1)", -1),
        ("2 ** 10 * 2 % 1000", 48),
    ],
)
def test_an_expression_gives_its_value(expr, expected):
    assert repr(evaluate(expr, SCOPE)) == repr(expected)


USES = [
    *("X", "X == X", "X != 1", "not X", "X or true", "1 if X else 2", "X in []", "X not in ticket.tags", "1 in X"),
    *("X is none", "X is not string", "X|length", "X|string", "[X]|length", "{'k': X}", "X ~ ''", "X + 1", "-X"),
    *("X|lower|default('a')", "ticket[X] is defined", "ticket.title.startswith(X)", "X.lower()", "1 is ne(X)"),
]


@pytest.mark.parametrize("missing", ["absent", "nothing", "ticket.team", "ticket.a.b", "ticket.tags[9]"])
def test_any_use_of_a_missing_value_makes_the_result_missing(missing):
    assert [use for use in USES if evaluate(use.replace("X", missing), SCOPE) is not MISSING] == []


@pytest.mark.parametrize(
    "expr",
    [
        *("1 / 0", "ticket.title < 3", "1 +", "requester.total|int < 100", "1 if false", "none"),
        "results.sale.lines|map(attribute='price')|length",
        "results.sale.lines|rejectattr('price', 'eq', 1)|length",
        *("ticket.__class__", "ticket.tags.append('x')", "range(9)", "'{}'.format(1)", "ticket|attr('items')"),
        *("'x' * 10**9", "[1] * 10**9", "9 ** (9 ** 9)", "'%999999999d' % 1", "'%*d'|format(10**9, 1)"),
        *("'x'|center(10**9)", "1|round(10**9, 'ceil')", "[[1]]|tojson(10**9)"),
        *("('x' * 10**6)|replace('x', 'y' * 10**6)", "('x' * 10**6).join('y' * 10**6)"),
        "('x' * 10**5)|map('replace', 'x', 'y' * 10**6)|length",
        "(" * 2000 + "1" + ")" * 2000,
        "1" + " + 1" * 2000,
    ],
    ids=lambda expr: expr[:40],
)
def test_an_expression_that_fails_or_blows_up_is_missing(expr):
    assert evaluate(expr, SCOPE) is MISSING
    assert SCOPE["ticket"]["tags"] == ["vip", "web"]


def test_every_value_is_escaped_and_the_literal_text_is_not():
    template = "/a b?q={{ ticket.title }}&c={{ 'x y' }}"
    template += "{% for tag in ticket.tags %}&{{ loop.index }}={{ tag ~ '/' }}{% endfor %}\n"
    assert render(template, SCOPE, lambda value: quote(str(value), safe="")) == (
        "/a b?q=Late%20%26%20lost&c=x%20y&1=vip%2F&2=web%2F\n"
    )


def test_an_error_of_the_escape_function_is_the_callers():
    def refuse(value):
        raise PermissionError

    with pytest.raises(PermissionError):
        render("{{ ticket.title }}", SCOPE, refuse)


def test_a_template_may_choose_and_name_values():
    assert render("{% set n = requester.items %}{{ n }} item{{ 's' if n > 1 }}{{ '!' if n > 5 }}", SCOPE) == "3 items"


def test_an_error_names_what_is_missing_and_quotes_no_data():
    with pytest.raises(TemplateError, match=r"^ticket\.team is missing$"):
        render("Hello {{ ticket.team }}", SCOPE)
    for template in ("{{ requester[ticket.title] }}", "{{ ticket.title % 1 }}", "{{ [1]|map(ticket.title) }}"):
        with pytest.raises(TemplateError) as raised:
            render(template, SCOPE)
        assert "lost" not in str(raised.value)
        assert raised.value.__cause__ is None


def test_a_tree_keeps_the_type_of_a_lone_value_and_never_renders_data():
    tree = {"n": "{{ requester.items }}", "s": " {{ requester.items }}", "l": ["{{ ticket.tags }}", 1, None]}
    tree["{{ ticket.tags[0] }}"] = "{{ ticket.body }}"
    rendered = render_tree(tree, SCOPE)
    assert rendered == {"n": 3, "s": " 3", "l": [["vip", "web"], 1, None], "vip": "{{ 7 * 7 }}"}
    assert rendered["l"][0] is not SCOPE["ticket"]["tags"]


def test_data_cannot_overwrite_another_key():
    with pytest.raises(TemplateError, match="two keys"):
        render_tree({"vip": 1, "{{ ticket.tags[0] }}": 2}, SCOPE)


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in 'x' * 9999 %}{% for b in 'x' * 9999 %}{% endfor %}{% endfor %}",
        "{% for a in 'x' * 9999 %}" + "y" * 999 + "{% endfor %}",
        "{% set a = 'xx' %}" + "{% set a = a ~ a %}" * 60,
        "{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}",
    ],
    ids=range(4),
)
def test_a_template_cannot_grow_without_bound(template):
    with pytest.raises(TemplateError, match=r"too much work|more than"):
        render(template, SCOPE)


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("a.b is true", [{"b": 1}, {"b": True}, {"b": 1.0}, {}, {"b": None}, True]),
        ("a.b.c | default('none')", [{"b": "x"}, {"b": {"c": "x"}}, {"b": None}, {"b": ["x"]}]),
        ("a.b.lower() ~ a['c']", [{"b": "X", "c": 1}, {"b": "X", "c": 2}, {"b": "Y", "c": 2}]),
        ("a[a.b]", [{"b": "c", "c": 1}, {"b": "c", "c": 2}]),
        ("a.get('b')", [{"b": 1}, {"b": 2}]),
        ("a.b[0].c", [{"b": [{"c": 1}]}, {"b": [{"c": 2}]}]),
        ("a.b | last", [{"b": "x" * 500 + "y"}, {"b": "x" * 500 + "z"}]),
    ],
)
def test_a_remembered_value_is_never_given_for_other_data(expression, values):
    def afresh(value):
        compile_source.cache_clear()
        return evaluate(expression, {"a": value})

    expected = [afresh(value) for value in values]

    assert [evaluate(expression, {"a": value}) for value in values * 2] == expected * 2
    assert len(set(expected)) > 1
