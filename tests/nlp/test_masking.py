import pytest

from tests.nlp.asking import GOOD
from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact
from ticketplan.nlp.masking import Mask


@pytest.mark.parametrize(
    ("before", "private", "after", "kind"),
    [
        ("Write to ", "first.last+shop@mail.example.test", ".", "EMAIL"),
        ("邮箱", "kehu@example.test", "谢谢", "EMAIL"),
        ("Call ", "+44 20 7946 0958", " today", "PHONE"),
        ("Call ", "(202) 555-0143", ".", "PHONE"),
        ("Tel. ", "030/23125 000", "", "PHONE"),
        ("Au ", "06.39.98.12.34", " svp", "PHONE"),
        ("电话", "13800138000", "，谢谢", "PHONE"),
        ("电话", "１３８００１３８０００", "", "PHONE"),
        ("Card ", "4111 1111 1111 1111", " was charged", "CARD"),
        ("card#", "4111111111111111", "", "CARD"),
        ("VISA-", "4111 - 1111 - 1111\t1111", "", "CARD"),
        ("tel", "2025550143", "", "PHONE"),
        ("Au ", "06\u202f39\u202f98 - 12 34", "", "PHONE"),
        ("At ", "123 MAIN STREET", "", "ADDRESS"),
        ("：", "客户@example.test", "", "EMAIL"),
        ("Card:", "4111-1111-1111-1112", "", "CARD"),
        ("卡号", "4111111111111111", "被扣款", "CARD"),
        ("To ", "DE89 3704 0044 0532 0130 00", " please", "IBAN"),
        ("Send it to ", "12B Old Mill Lane, Exampleton EX1 2AB", ".", "ADDRESS"),
        ("i live at ", "7 elm street", " now", "ADDRESS"),
        ("An ", "Musterstraße 5a, 12345 Musterstadt", " bitte", "ADDRESS"),
        ("Au ", "3 rue de la Paix", " merci", "ADDRESS"),
        ("En ", "Calle Mayor 10", ".", "ADDRESS"),
        ("地址：", "上海市浦东新区示例路100号3栋502室", "。", "ADDRESS"),
    ],
)
def test_what_is_private_is_replaced_whole_and_can_be_put_back(before, private, after, kind):
    mask = Mask()
    hidden = mask.hide(before + private + after)
    assert hidden == f"{before}[{kind}_1]{after}"
    assert mask.restore(hidden) == before + private + after


@pytest.mark.parametrize(
    "text",
    ["Order AB-1234567 and #77881234", "On 2026-12-24 10:30 or 24.12.2026", "1.299.000 or 12345.50 EUR", "3 to 5 days"],
)
def test_ids_dates_and_amounts_stay(text):
    assert Mask().hide(text) == text


def test_nothing_private_leaves_in_the_text_or_an_example_and_a_detail_comes_back_whole(read, llm):
    urgency = TextFact(values=("low", "high"), examples=(Example(text="ring 020 7946 0000", label="high"),))
    questions = Questions(facts={"urgency": urgency}, details={"phone": TextDetail(describe="their number")})
    llm.answer = lambda text: GOOD | {"phone": text.split()[1]}
    extraction = read("Ring 020 7946 0958 or write to me@example.test", questions, llm_mask=True)
    assert extraction.details == {"phone": ("020 7946 0958",)}
    assert "7946" not in str(llm.requests[0].body) and "example.test" not in str(llm.requests[0].body)
    read("Ring 020 7946 0958", questions)
    assert llm.requests[1].text == "Ring 020 7946 0958"
