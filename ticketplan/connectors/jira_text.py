"""Plain text as Jira's wiki markup, and back."""

import re

_SPECIAL = r"-*_+~^{}\[\]|!#?("
_MARKUP = re.compile(
    r"(?P<address>https?://[\w./?&=%#:@+~,;-]+)"
    # Two backslashes are a line break, and a dot or an ampersand takes no backslash.
    r"|(?P<entity>\\(?![^\W_])|&(?=#?\w+;)|(?<=\bh[1-6])\.(?= )|(?<=\bbq)\.(?= ))"
    r"|[*^{}\[\]|]|(?<![^\W_])[-_+~!#](?=\S)|(?<!\S)#|\?(?=\?)|\((?=(?:[ynix/]|on|off)\))",
)
_ESCAPED = re.compile(rf"\\([{_SPECIAL}])|&#(38|46|92);")


def as_wiki(text: str) -> str:
    """So that it shows as it stands."""
    return _MARKUP.sub(lambda it: it["address"] or (f"&#{ord(it[0])};" if it["entity"] else f"\\{it[0]}"), text)


def from_our_wiki(markup: str) -> str:
    return _ESCAPED.sub(lambda it: it[1] or chr(int(it[2])), markup)
