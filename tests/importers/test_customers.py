import pytest

from ticketplan.domain.errors import UsageError
from ticketplan.importers.customers import read_customers
from ticketplan.importers.files import ReadOptions, Rejected


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "customers"
        path.write_text(content, encoding="utf-8")
        items = read_customers(path, ReadOptions(**options))
        return [item.reason if isinstance(item, Rejected) else item for item in items]

    return read


def test_a_row_becomes_a_record_with_plain_names_and_types(read):
    [record] = read(
        "Our customers\n"
        "Customer ID;E-Mail;Tier;VIP;lifetimeValue;Orders;Account ID;ZIP;Branch;Country;Notes\n"
        "42;pat@example.test;pro;TRUE;19.5;3;77;90210;007;NO;\n"
    )
    assert repr(record) == repr(
        {"id": "42", "email": "pat@example.test", "tier": "pro", "vip": True, "lifetime_value": 19.5, "orders": 3}
        | {"account_id": "77", "zip": "90210", "branch": "007", "country": "NO"}
    )


@pytest.mark.parametrize("cell", ["-1234.5", "-1,234.50", "-1.234,50", "−1\xa0234,5", "(1234.50)", "-1.2345E+03"])
def test_a_number_reads_the_same_however_it_is_written(read, cell):
    assert read(f"id;spend\n1;{cell}\n") == [{"id": "1", "spend": -1234.5}]


def test_the_column_settles_what_a_comma_means_or_the_row_is_rejected(read):
    assert read("id;spend\n1;1,250\n2;0,5\n")[0]["spend"] == 1.25
    assert read("id;spend\n1;1,250\n2;0.5\n")[0]["spend"] == 1250
    assert read("id,spend\n1,1.250\n")[0]["spend"] == 1.25
    reason, other = read("id;spend\n1;1,250\n2;5\n")
    assert reason.startswith("spend: 1,250 could be 1250 or 1.25")
    assert other == {"id": "2", "spend": 5}


def test_a_placeholder_among_numbers_is_left_out(read):
    assert read("id,spend,plan\n1,n/a,none\n2,5,pro\n")[0] == {"id": "1", "plan": "none"}


def test_a_date_column_is_written_the_iso_way(read):
    records = read("id,Customer since\n1,01/02/2024\n2,27/03/2024\n3,long ago\n", timezone="Asia/Tokyo")
    assert [record["customer_since"] for record in records] == ["2024-02-01", "2024-03-27", "long ago"]


def test_a_row_that_names_no_customer_is_rejected(read):
    nameless, pat, totals = read("id,email,spend\nn/a,,1\n,pat@example.test,2\nTotal,,3\n")
    assert "neither an id nor an email" in nameless
    assert pat == {"email": "pat@example.test", "spend": 2}
    assert "totals" in totals


def test_flags_name_columns_and_no_other_column_takes_their_place(read):
    records = read("Konto,id,Package,Note,Note\nK-1,9,pro,a,b\n", columns={"id": "konto", "tier": "package"})
    assert records == [{"id": "K-1", "id_2": "9", "tier": "pro", "note": "a", "note_2": "b"}]


def test_a_table_without_a_key_lists_its_columns(read):
    with pytest.raises(UsageError, match=r"'Konto', 'Tier'.*--id-column"):
        read("Konto,Tier\n1,pro\n")


def test_json_lines_keep_their_own_types(read):
    items = read(
        '{"customerId": 42, "Tier": "1\\u0000", "vip": false, "address": {"City": "Ulm"}, "note": null}\n'
        '{"tier": "pro"}\n{"id": \n[]\n{"id": {}}\n{"email": "pat@example.test"}\n'
    )
    assert items[0] == {"id": "42", "tier": "1", "vip": False, "address": {"City": "Ulm"}}
    for reason, expected in zip(items[1:5], ["neither", "not JSON", "one JSON object", "id should be"], strict=True):
        assert expected in reason
    assert items[5] == {"email": "pat@example.test"}
