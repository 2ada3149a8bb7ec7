"""The words that dates are made of, folded. The names of months and weekdays come from CLDR."""

from collections.abc import Mapping

from babel.dates import get_day_names, get_month_names

from ticketplan.nlp.values.words import fold

_LANGUAGES = ("en", "de", "es", "fr")


def _table(words: Mapping[int, str]) -> dict[str, int]:
    return {word: number for number, some in words.items() for word in some.split()}


MONTHS = {
    fold(name).rstrip("."): number
    for language in _LANGUAGES
    for width in ("abbreviated", "wide")
    for number, name in get_month_names(width, locale=language).items()
} | _table({1: "janner jaenner", 2: "fev", 3: "maerz mrz", 9: "setiembre"})

WEEKDAYS = {
    fold(name): number for language in _LANGUAGES for number, name in get_day_names("wide", locale=language).items()
} | _table({0: "mon", 1: "tue tues", 2: "wed weds", 3: "thu thur thurs", 4: "fri", 5: "sat sonnabend", 6: "sun"})
WORDS_AS_WELL = frozenset({"mon", "wed", "sat", "sun"})

DAYS_FROM_TODAY = _table({
    -3: "vorvorgestern avant_avant_hier 大前天",
    -2: "(?:the_)?day_before_yesterday vorgestern anteayer antier antes_de_ayer anteanoche avant_hier 前天 前日",
    -1: "yesterday last_night gestern(?:_morgen)? letzte_nacht ayer anoche hier 昨天 昨儿 昨日 昨晚 昨夜",
    0: "today tonight tonite this_(?:morning|afternoon|evening) "
    "heute(?:_morgen)? heutigen? heut diesen_(?:morgen|nachmittag|abend) "
    "hoy esta_(?:manana|tarde|noche) aujourd'?_?hui aujourd'?hui ce_(?:matin|soir|midi) cet_apres_midi "
    "今天 今儿 今日 今晚 今早 今夜",
    1: "tomm?orr?ow tmrw? morgen morgigen? manana demain 明天 明儿 明日 明早 明晚",
    2: "(?:the_)?day_after_tomm?orr?ow ue?bermorgen pasado_manana dia_despues_de_manana apres_demain 后天 后日",
    3: "ue?berue?bermorgen apres_apres_demain 大后天",
})  # fmt: skip

# How many weeks, months or years away.
SHIFTS = _table({
    -2: "vorletzte[nmrs]? antepasad[oa] 上上个?",
    -1: "last previous past letzte[nmrs]? vergangene[nmrs]? vorige[nmrs]? pasad[oa] ultim[oa] anterior "
    "dernier derniere passee? precedente? 上1?个? 去",
    0: "this current diese[nmrs]? est[ea] ce cet cette 这1?个? 本 今",
    1: "next following (?:na|nae)chste[nmrs]? proxim[oa] siguiente que_viene que_entra prochaine? suivante? 下1?个? 明",
    2: "ue?ber(?:na|nae)chste[nmrs]? 下下个? 后",
})  # fmt: skip
COMING = "(?:this_)?(?:up)?coming kommende[nmrs]? qui_vient"

DAY, WEEK, FORTNIGHT, MONTH, YEAR = 1, 7, 14, 30, 365
UNITS = _table({
    DAY: "days? tag(?:e|en)? dias? jours? 天 日",
    WEEK: "weeks? wochen? semanas? semaines? 个?(?:周|星期|礼拜)",
    FORTNIGHT: "fortnights? quinzaines?",
    MONTH: "months? monat(?:e|en|s)? mes(?:es)? mois 个月",
    YEAR: "years? jahr(?:e|en|es)? anos? ans? annees? 年",
})  # fmt: skip

# The month and the day, as 1225.
FEASTS = _table({
    101: "new_year'?s_day neujahr ano_nuevo jour_de_l'an 元旦",
    1001: "国庆节",
    1224: "christmas_eve heiligabend nochebuena 平安夜",
    1225: "christmas(?:_day)? navidad noel 圣诞节",
    1231: "new_year'?s_eve silvester nochevieja saint_sylvestre",
})  # fmt: skip

# What a number that might be a day is more likely to count.
COUNTED = "mal|versuch|stock|tag|platz|uhr|vez|piso|fois|etage|h|heures?|horas?|euros?"

PAST_TENSE = (
    "was were did didn't had since ago paid bought sent made spent lost got took came went ordered placed received "
    "arrived charged happened opened issued delivered cancelled returned "
    "war waren wurde wurden hatte seit bestellt gekauft bezahlt erhalten bekommen geliefert abgebucht "
    "fue era hice compre pedi recibi llego cobraron etait depuis achete recu ai_(?:commande|paye|fait|passe)"
)
FUTURE_TENSE = (
    "will shall can could would want need please until till by for schedule book supposed "
    "fur wird werde bitte bis mochte kann soll quiero puede hasta para pour veux voudrais pouvez jusqu'a"
)
