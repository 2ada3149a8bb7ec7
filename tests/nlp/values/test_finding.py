"""What `find_values` makes of a text. The texts are model-written, and were written on Tuesday, 15 March 2022."""

import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import values as benchmark
from tests.support.shared_data import shared_file
from ticketplan.domain.extraction import spelled
from ticketplan.nlp.values import find_values

AT = datetime(2022, 3, 15, 9, tzinfo=UTC)
TYPES = ["money", "number", "date", "email", "phone"]


def read(text, type, **how):
    """Mentions are joined by `;`, and the meanings of an ambiguous one by `or`."""
    mentions = find_values(text, type, at=AT, **how)
    return "; ".join("not " * one.denied + " or ".join(map(spelled, one.values)) for one in mentions)


def cases(table):
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return pytest.mark.parametrize(("text", "meant"), [(text, meant) for meant, *texts in rows for text in texts])


@cases("""
    2022-03-13 | the day before yesterday | vorgestern | anteayer | avant-hier | 前天 | two days ago | hace dos dias
    2022-03-14 | last night | gestern | ayer | hier soir | 昨天买的 | I ordered on Monday | last Monday
    2022-03-15 | tonight | heute Morgen | esta mañana | aujourd’hui | 今天晚上
    2022-03-16 | tomorrow | morgen früh | mañana por la mañana | demain matin | 明天上午十点 | 周三三点 | el miercoles
    2022-03-17 | the day after tomorrow | uebermorgen | pasado mañana | après-demain | 后天 | 後天
    2022-03-18 | in drei Tagen | dentro de tres días | dans trois jours | 大后天 | 三天后 | this Friday | 这周五
    2022-03-18 | Friday the 18th | Friday 11 in the morning | Hier ist mein Termin: Freitag | Freitagabend
    2022-03-22 | mardi prochain | nächsten Dienstag | el martes que viene | 下星期二 | Tuesday | in a week
    2022-03-25 | next Friday | Freitag nächster Woche | el viernes de la próxima semana | 下周五 | a week from Friday
    2022-03-25 | vendredi de la semaine prochaine | the 25th | am 25. komme ich | el 25 vuelvo | le 25 | 25号
    2022-03-31 | the end of the month | bis Ende März | 月底 | el treinta y uno de marzo | am einunddreißigsten März
    2022-04-01 | le 1er avril | el primero de abril | am ersten April | 四月一号 | April the first
    2022-04-01 | two days before April 3 | le 1 er avril | 4.1号 | 2022 年 4 月 1 日 | am ersten des Monats | 1/abr/2022
    2022-04-05 | 5 April | am funften April | 5.4. | am 5.4 komme ich | 下个月五号 | le 5 du mois prochain | ４月５日
    2022-03-28 | lundi en huit | übernächsten Montag | 下下周1
    2022-04-30 | 4月底 | el último día del próximo mes
    2022-07-01 | the first Friday in July | am ersten Freitag im Juli | el primer viernes de julio
    2022-09-03 | 3 Sept | Sept 3rd | le trois septembre
    2022-12-25 | by Christmas | 圣诞节
    2021-05-21 | 21/05/2021 | 5/21/21 | 2021-05-21 | 21-May-2021 | 二〇二一年五月二十一日 | May 21 last year
    2021-05-21 | 去年5月21日 | le 21 mai 21 | le 21 mai dernier | el pasado veinte y uno de mayo
    2021-05-21 | the twenty-first of May twenty twenty-one | el veintiuno de mayo de dos mil veintiuno
    2021-05-21 | le vingt et un mai deux mille vingt et un | am 21. Mai zweitausendeinundzwanzig
    2022-04-03 | le 03/04/2022 | Es war am 03.04.2022 | el 03/04/2022 por favor | 3 April 2000 euros
    2022-04-03; 2022-04-05 | 3-5 April | April 3rd or 5th | vom 3. bis 5. April | du 3 au 5 avril | 4月3日到5日
""")
def test_a_date_is_read_in_five_languages(text, meant):
    assert read(text, "date") == meant


@cases("""
    2022-04-03 or 2022-03-04 | 03/04/2022 | It was on 03/04/2022
    2022-03-18 or 2022-03-25 | vendredi prochain | el próximo viernes | nächsten Freitag
    2022-03-03 or 2023-03-03 | March 3
    2022-03-12 or 2022-03-13 | 2 or 3 days ago | 两三天前
""")
def test_a_date_that_people_would_read_differently_has_every_meaning(text, meant):
    assert read(text, "date") == meant


@cases("""
    | I may need two | these 2 may be broken | the first one | the 3rd time | wait a second | I sat on it | I am 25.
    | 2-3 days | 24/7 | 1/2 price | 12.50 | version 1.2.22 | 31 February | order 2022-03-1234 | 9999 years ago
    | every Monday | the first Monday of each month | next week | the week of the 21st | my Christmas order
    | Guten Morgen | im 3. Stock | the 3rd month | Das ist hier | a las 9 de la mañana | 农历三月五日
""")
def test_what_names_no_single_day_is_no_date(text, meant):
    assert read(text, "date") == meant


@pytest.mark.parametrize(
    ("text", "past", "future"),
    [
        ("Friday", "2022-03-11", "2022-03-18"),
        ("I ordered on March 3", "2022-03-03", "2023-03-03"),
        ("三月五号", "2022-03-05", "2023-03-05"),
        ("el 20", "2022-02-20", "2022-03-20"),
        ("29 February", "2020-02-29", "2024-02-29"),
        ("yesterday", "2022-03-14", "2022-03-14"),
    ],
)
def test_prefer_settles_only_what_the_words_leave_open(text, past, future):
    assert (read(text, "date", prefer="past"), read(text, "date", prefer="future")) == (past, future)


def test_a_stated_language_counts_where_the_words_show_none():
    assert [read("03/04/2022", "date", language=one) for one in ("de", "en-US", "en-GB")] == [
        "2022-04-03",
        "2022-03-04",
        "2022-04-03",
    ]
    assert read("1.234", "number", language="de") == "1234"
    assert read("030 901820", "phone", language="de-DE") == "+4930901820"


@cases("""
    20.00 EUR | 20 € | EUR 20 | €20 | 20,- € | twenty euros | zwanzig Euro | veinte euros | vingt euros | 二十欧元
    20.50 EUR | 20,50 € | 20€50 | twenty euros fifty | veinte euros con cincuenta | 20 euros and 50 cents
    1234.56 EUR | 1.234,56 € | 1 234,56 € | €1,234.56
    1234.00 USD | I paid 1,234 dollars | $1,234 | Ich habe 1.234 Dollar bezahlt | 1,234美元
    1234.00 or 1.234 | 1,234 | 1.234
    1500000.00 EUR | 1.5 million euros | 1,5 Mio Euro | un millón quinientos mil euros
    3.50 CNY | 三块五 | 3.5元 | 退我¥3.50
    15000.00 CNY | 1.5万元 | 一万五千块
    49.99 | I was charged 49.99 each
    2.00 CNY; 3.00 CNY | 两三块
    10000.00 EUR | I sent 10 000 euros
    500 JPY | 500 yen | JPY 500
    20.00 CHF | 20 Swiss francs | 20 Schweizer Franken
    -5.00 USD | -5 US dollars | -5 USD | it is -5 USD
    800.00 | make an 800 transfer | please refund 800 | 退我800吧
    15.00 EUR | Order 12345 of 3 March, 2 lamps, cost 15 EUR. Call +49 30 901820 at 5 p.m.
    20.00 EUR; 30.00 EUR | 20 or 30 euros | 20 EUR, no wait, 30
    not 20.00 EUR; 30.00 EUR | nicht 20 Euro, sondern 30 | 不是20欧元，是30
    | refund order 12345 | AB-202300 | refund 2 items | 2 credit cards | I paid on 3 March | at 7 p.m. | 10% off
    | call 0171 2345678 | a euro account | TRY 2 TIMES | 一块去 | refund 12 of them | please send 3
""")
def test_an_amount_is_exact_and_other_numbers_are_no_amounts(text, meant):
    assert read(text, "money") == meant


def test_an_amount_names_a_currency_only_if_the_text_does():
    [named], [bare] = (find_values(text, "money", at=AT) for text in ("It was £5, I think", "5"))
    assert (named.start, named.end, named.values, named.bare) == (7, 9, ({"value": "5.00", "currency": "GBP"},), False)
    assert (bare.values, bare.bare) == (({"value": "5.00"},), True)


@cases("""
    3 | three of them | drei Stück | quiero tres | trois | 三个 | 3 lamps of order 4711 for 20 EUR, by 5 April at 10:30
    1 | just one | 一个 | eine Person | una persona | pour une seule personne | Book spinning for one person
    1 | just me | nur ich | solo yo | juste moi | 一个人
    21 | twenty-one | einundzwanzig | veintiuno | vingt et un | 二十一
    2.5 | 2.5 | 2,5 | two point five
    -4 | it is -4
    | the other one | I asked once | AB-12 | the 3rd | 等一下 | One moment please | one more thing
""")
def test_a_number_is_read_from_digits_or_words(text, meant):
    assert read(text, "number") == meant


@cases("""
    Ann.Lee+shop@example.com | Write to Ann.Lee+shop@Example.COM. | <Ann.Lee+shop@example.com>
    li@example.cn | 邮箱是li@example.cn谢谢
    not a@example.com; b@example.com | not a@example.com but b@example.com
    | a..b@example.com | @ann | ann@home
""")
def test_a_mail_address_is_checked_and_its_domain_put_in_lower_case(text, meant):
    assert read(text, "email") == meant


@cases("""
    +4930901820 | +49 30 901820 | 0049 30 901820 | Tel. +49 (0)30 901820.
    +12025550143 | call +1 (202) 555-0143 at 5
    +8613812345678 | 我的手机是13812345678
    01712345678 | 0171 2345678 | ruf mich an: 0171/2345678
    | order 1234567890 | order number 012-345-6789 | 2022-03-15 | 1.234.567 | 4111 1111 1111 1111 | +49 1
""")
def test_a_phone_number_is_international_where_its_country_is_known(text, meant):
    assert read(text, "phone") == meant


@cases("""
    not 2022-03-18; 2022-03-19 | instead of Friday, Saturday | Friday doesn't work, Saturday does | 周五不行，周六吧
    not 2022-03-18; 2022-03-19 | Freitag geht leider nicht, lieber Samstag | el viernes no puedo, el sábado sí
    not 2022-03-18; not 2022-03-19 | I can't do Friday or Saturday | ni vendredi ni samedi
    2022-03-18 | not before Friday | no later than Friday | Why not Friday? | If it has not arrived by Friday
""")
def test_a_day_that_is_ruled_out_is_denied(text, meant):
    assert read(text, "date") == meant


PIECES = ["0", "1", "31", "2022", "9" * 20, *".,-/:€$¥º²٣İß月日周万块三十点年前\n+@"]
PIECES += [" ", " ", "may", "of", "the", "next", "friday", "days", "ago", "in", "one", "million", "euros", "not", "or"]


@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=12).map("".join))
@settings(max_examples=500, deadline=None)
def test_any_text_gives_mentions_that_lie_in_it_in_order(text):
    for type in TYPES:
        places = [at for one in find_values(text, type, at=AT) for at in (one.start, one.end - 1)]
        assert places == sorted(places) and all(0 <= at < len(text) for at in places)


@pytest.mark.parametrize("piece", ["I paid 20 euros on Friday. ", "1 ", "1.", "a", "a@", "三", "one ", " "])
def test_time_grows_in_step_with_the_length(piece):
    def seconds(length):
        began = time.process_time()
        for type in TYPES:
            find_values((piece * length)[:length], type, at=AT)
        return time.process_time() - began

    seconds(100)
    assert seconds(16_000) < 24 * seconds(2000) + 0.05


def test_the_libraries_load_only_when_a_value_is_looked_for():
    heavy = "{'text_to_num', 'cn2an', 'phonenumbers', 'email_validator', 'ticketplan.nlp.values.dates'}"
    code = f"import sys, ticketplan.nlp.service; print(*{heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def test_the_amounts_and_dates_of_nlu_plus_plus_are_read_right(tmp_path):
    scores, _ = benchmark.measure(shared_file("labelled/nlupp_banking.jsonl"), tmp_path)
    money, dates = (one for one in scores if one["texts"] == "all")
    assert money["right"] >= 0.9 * money["labelled"] and dates["right"] >= 0.8 * dates["labelled"]
    assert all(one["wrong"] <= 0.05 * one["sure"] for one in (money, dates))
    assert sum(one["wrong"] + one["unlabelled"] for one in (money, dates)) <= 0.05 * (money["sure"] + dates["sure"])
