"""Finds passwords, card security codes, PINs and keys. Most have no shape, so they are found by their name."""

import re
from collections.abc import Iterator

_PASSWORD = (
    r"pass ?(?:word|phrase|code)s?|passwd|pwd?|pass(?= ?[:=])|api[ _-]?key|(?:secret|private|licen[sc]e|access)[ _-]key"
    r"|secret(?=[\"']? ?[:=])|(?:access|auth|refresh)?[ _-]?token|security answer|credentials"
    r"|\w{0,20}(?:passwor[td]|kennwort)|zugangs(?:code|daten)|mots? de passe|mdp|contrase[ñn]a|clave(?: de acceso)?"
    r"|密码|密碼|口令|密钥"
)
_CODE = (
    r"c[vs][vcn]2?|cid|pin|(?-i:TAN)|otp|2fa|ssn|social security"
    r"|(?:security|verification|card|access|one[ -]time|recovery|backup|login|sms) (?:code|number)"
    r"|(?:digits|numbers?|code) on the back"
    r"|exp(?:iry|iration|ires)?(?= ?(?:date)?[ :.]{0,3}\d\d ?/ ?\d\d(?:\d\d)?\b(?!/))"
    r"|(?:karten)?prüf(?:nummer|ziffern?|code)|(?:sicherheits|bestätigungs)code|geheim(?:zahl|nummer)"
    r"|cryptogramme|code (?:de sécurité|de vérification|secret|confidentiel)"
    r"|c[óo]digo (?:de seguridad|de verificaci[óo]n|secreto)|nip"
    r"|安全码|安全碼|验证码|驗證碼|校验码|(?:背面|卡背)后?[三3]位"
)
_EDGE = r"(?:(?<![a-z])|(?![a-z]))"
_NAME = re.compile(rf"{_EDGE}(?:(?P<password>{_PASSWORD})|{_CODE}){_EDGE}", re.IGNORECASE)
_KEY_NAME = re.compile(rf"(?<![a-z])(?:{_PASSWORD}|{_CODE}|secret|authorization)(?: (?:code|number|hash))?$")

# What may stand between a name and its secret. It ends with the sentence.
_NEAR = r"(?:[^\n.!?。！？]|(?<=\S)[.!?](?=\S)){0,45}?"
_DIGITS = re.compile(
    rf"(?: ?[#-]?|{_NEAR}\s{{0,4}}(?<![\dA-Z#-]))"
    r"(\d\d ?/ ?\d\d(?:\d\d)?|\d{3}(?:[ -]?\d){0,7}|\d(?: \d){2,5})(?!\d|[.,]\d\d\b)"
)
_IS = (
    r"(?:was |has been )?(?:changed|reset) to\b|[:=：]|->|\s[-\u2013]\s"
    r"|\b(?:is|was|are|to|ist|war|lautet|auf|est|était|c'est|es|era|sería)\b(?!['’])"
    r"|(?<=word)['’]s\b|是|为|為|改成|(?<=[码碼令])(?=[A-Za-z0-9])"
)
_STATED = re.compile(rf"({_NEAR})(?:{_IS})(?:\s{{0,4}}(?:[:：]|\b(?:now|still|jetzt|ahora)\b))?\s{{0,4}}", re.I)
_QUOTED = re.compile(r"[\"'`“„«‘「]\s?([^\n]{1,100}?)\s?[\"'`”“»’」](?![A-Za-z0-9])")
_WORD = re.compile(r"[^\s\u2e80-\u9fff\uff00-\uffef“”]{1,200}")
_SENTENCE = re.compile(
    r"\s{0,4}(?:[^\n.!?。！？]|[.!?](?![ ]|$)|\. (?=It is|It's|Es ist|C'est|Es )){0,100}", re.MULTILINE
)
_UNLIKE_A_WORD = re.compile(r"[^\W\d][\W_]?\d|\d[\W_]?[^\W\d]|\w[@$%^&*_+~!#]+\w|[a-z][A-Z][a-z]+[A-Z]|^\d{5,}$")
_NAMED_AFTERWARDS = re.compile(r"(?<!\S)(\S{3,100}) (?:is|was|ist|est|es) (?:my|the|mein|das|mon|mi) (?:\w+ )?$")
_NO_SECRET = re.compile(r"#\d+|[A-Z]{1,5}-\d+|https?://.*|\S+@\S+\.\w+|\d+-?[a-z]+|\[[A-Z]+_\d+\]")
_PUNCTUATION = ".,;:?()\"'"

# "My password is not accepted" and "the password is wrong" name none.
_JOINING = frozenset(
    """a an the and but or so because if when that this it i my your our you we he she they not no never too very also
    on in at for with from by of to as be being been is was are has have had can cannot could will would must should
    please thanks what which how still always already just now again same get log sign reset change something one
    und aber oder weil nicht kein zu sehr der die das ein eine ich mein es bitte leider immer noch schon mir nur
    et mais ou pas ne trop très le la les un une je mon il en de toujours bien déjà merci
    y pero o muy el los una mi yo demasiado por que lo ya siempre gracias""".split()  # noqa: SIM905
)
_BELONGING = (",", "for", "on", "of", "i", "für", "pour", "du", "de", "para", "actuel", "actual", "nueva")
_STATE = re.compile(
    r"\w{2,}(?:ed|ing|ly|ée?|[ai]d[ao])|(?:in|un)?(?:correcte?|correct[ao]|valide?|válida|gültig|secure|safe|known)"
    r"|wrong|right|fine|ok|okay|weak|strong|short|long|lost|forgotten|stolen|gone|broken|case|sensitive|sent|empty|old"
    r"|falsch|richtig|korrekt|abgelaufen|gesperrt|weg|faux|bon|perdu|mauvais|errónea",
    re.IGNORECASE,
)
_SHAPED = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s]*(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?"
    r"|(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:sk|rk|gh[pousr]|github_pat|glpat|xox[abps])[-_][\w-]{16,}"
    r"|AKIA[A-Z0-9]{16}|AIza[\w-]{30,})|(?<=Bearer )[\w.~+/=-]{12,}"
    r"|(?<=://)[^\s/:@]{1,100}:[^\s/@]{1,200}(?=@)",
    re.ASCII,
)

Span = tuple[int, int]


def secrets_in(text: str) -> list[Span]:
    """In order, and none overlaps another."""
    found = [match.span() for match in _SHAPED.finditer(text)]
    for name in _NAME.finditer(text):
        before = _NAMED_AFTERWARDS.search(text, max(name.start() - 60, 0), name.start())
        if before and re.search(r"\d", before[1]) and not _NO_SECRET.fullmatch(before[1]):
            found.append(before.span(1))
        if name["password"]:
            found += _passwords(text, name.end())
        if (digits := _DIGITS.match(text, name.end())) and (not name["password"] or digits.start(1) - name.end() < 2):
            found.append(digits.span(1))
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def names_a_secret(key: str) -> bool:
    """Of a field in a record, such as `cardCvv` or `new_password`."""
    return bool(_KEY_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", key[-100:]).lower()))


def _passwords(text: str, at: int) -> Iterator[Span]:
    """What the sentence says that it is, and whatever else there looks like no word."""
    sentence = _SENTENCE.match(text, at)
    assert sentence is not None
    for word in _WORD.finditer(text, at, sentence.end() + 200):
        if word.start() >= sentence.end():
            break
        start, end = _bare(word)
        if end - start > 4 and _UNLIKE_A_WORD.search(text[start:end]) and not _NO_SECRET.fullmatch(text[start:end]):
            yield start, end
    stated = _STATED.match(text, at)
    if quoted := _QUOTED.match(text, at + 1) or (stated and _QUOTED.match(text, stated.end())):
        yield quoted.span(1)
    # "My password for the shop is …", and not "the password reset link is …".
    elif stated and not ((between := stated[1].strip(" \"'*").lower().split()) and between[0] not in _BELONGING):
        yield from _phrase(text, stated.end(), is_labelled=stated[0].rstrip().endswith((":", "=", "：")))


def _phrase(text: str, at: int, *, is_labelled: bool) -> Iterator[Span]:
    """Up to six words, until the sentence goes on to something else."""
    words: list[Span] = []
    while len(words) < 6 and (word := _WORD.match(text, at)):
        start, end = _bare(word)
        if start == end or text[start:end].lower() in _JOINING or (words and _NAME.fullmatch(text[start:end])):
            break
        if re.fullmatch(r"\[[A-Z]+(?:_\d+)?\]", text[start:end]):
            break
        words.append((start, end))
        if end < word.end() or text[end : end + 1] != " " or not text[start:end].isalpha():
            break
        at = end + 1
    if words and (is_labelled or len(words) > 2 or not _STATE.fullmatch(text[slice(*words[0])])):
        yield words[0][0], words[-1][1]


def _bare(word: re.Match[str]) -> Span:
    start = word.end() - len(word[0].lstrip(_PUNCTUATION + "="))
    return start, max(start, word.start() + len(word[0].rstrip(_PUNCTUATION)))
