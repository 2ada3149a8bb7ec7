"""The words that make a figure, in English, Chinese, German, French and Spanish. All are case-folded."""


def _meanings(**words: str) -> dict[str, str]:
    return {word: meaning for meaning, spellings in words.items() for word in spellings.split()}


def _counted(*languages: str, start: int = 1, step: int = 1) -> dict[str, int]:
    """Within a language, a slash joins the spellings of one number."""
    return {
        word: start + step * at
        for words in languages
        for at, spellings in enumerate(words.split())
        for word in spellings.split("/")
    }


UNITS = _meanings(
    seconds="second seconds sec secs sekunde sekunden seconde secondes segundo segundos 秒",
    minutes="minute minutes min mins minuten minuto minutos 分钟 分鐘",
    hours="hour hours hr hrs h stunde stunden heure heures hora horas 小时 小時",
    days="day days tag tage tagen tages werktag werktage werktagen arbeitstag arbeitstage arbeitstagen jour jours "
    "día días 天 日 工作日 自然日",
    weeks="week weeks woche wochen semaine semaines semana semanas 周 週 星期",
    months="month months monat monate monaten mois mes meses 月",
    years="year years jahr jahre jahren an ans année années año años 年",
    percent="% percent prozent",
    eur="€ eur euro euros 欧元",
    usd="$ usd dollar dollars dólar dólares 美元",
    gbp="£ gbp pound pounds 英镑",
    cny="¥ cny rmb yuan 元 块",
    chf="chf",
)
BEFORE_THE_NUMBER = ("€", "$", "£", "¥", "eur", "usd", "gbp", "cny", "rmb", "chf")
BETWEEN = ["working", "business", "calendar", "full", "more", "extra", "further", "weitere", "weiteren", "个", "個"]
MULTIPLES = ("k", "million", "millions", "millionen", "millones", "billion", "mio", "万", "亿")
RANGES = ["to", "or", "and", "bis", "oder", "und", "à", "ou", "et", "a", "o", "y", "到", "至", "或"]

ENGLISH_NUMBERS = _counted(
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
) | _counted("twenty thirty forty fifty sixty seventy eighty ninety", start=20, step=10)
OTHER_NUMBERS = _counted(
    "a/an",
    "ein/eine/einem/einen/einer/eines zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn",
    "un/une deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze",
    "un/una dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince",
) | _counted("zwanzig dreissig", "vingt trente", "veinte treinta", start=20, step=10)
OTHER_NUMBERS |= {"a couple of": 2, "a couple": 2}
CHINESE_DIGITS = _counted("零 一 二/两/兩 三 四 五 六 七 八 九", start=0)
CHINESE_POWERS = {"十": 10, "百": 100, "千": 1000}

MONTHS = _counted(
    "january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep october/oct "
    "november/nov december/dec",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
)
DAYS = _meanings(
    monday="monday mondays montag montags lundi lunes 周一 星期一",
    tuesday="tuesday tuesdays dienstag dienstags mardi martes 周二 星期二",
    wednesday="wednesday wednesdays mittwoch mittwochs mercredi miércoles 周三 星期三",
    thursday="thursday thursdays donnerstag donnerstags jeudi jueves 周四 星期四",
    friday="friday fridays freitag freitags vendredi viernes 周五 星期五",
    saturday="saturday saturdays samstag samstags samedi sábado 周六 星期六",
    sunday="sunday sundays sonntag sonntags dimanche domingo 周日 星期日 星期天",
    tomorrow="tomorrow overnight next-day demain 明天 明日 次日",
)
