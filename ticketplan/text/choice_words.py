"""The words with which people choose from a list, in English, German, Spanish, French and Chinese.

All are written as `fold` leaves them. An underscore joins the words of a phrase.
"""

import unicodedata


def fold(text: str) -> str:
    """The text without case, accents and full-width forms."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _numbered(*lines: str) -> dict[str, int]:
    return {word: n for line in lines for n, forms in enumerate(line.split(), 1) for word in forms.split("/")}


def _declined(stems: str, endings: str) -> list[str]:
    return [stem + ending for stem in stems.split() for ending in endings.split(",")]


HEAD_FIRST = _set("el la los las mi mis este esta estos estas ese esa le les mon ma mes ce cet cette ces du del")
DEFINITE = HEAD_FIRST | _set(
    "the my this that these those our der die das den dem mein meine meinen meinem meiner diese diesen dieses dieser "
    "那个 这个 那件 这件 那款 这款 我的 把"
)
INDEFINITE = _set("a an another some ein eine einen einem einer eines un una uno unos unas une des otro otra 一个 一件")
PREPOSITIONS = _set(
    "of from in on at to for with by into as about von vom aus mit fur auf zu zum zur im bei gegen de con por para en "
    "al avec pour dans sur au aux contre par 的 里 中 从"
)
FROM = _set("from von vom de del du 从")
AND = _set(
    "and plus also as_well_as along_with together_with und sowie auch y tambien et aussi ainsi_que & "
    "和 跟 与 及 以及 还有"
)
OR = _set("or oder o ou 或 或者 还是")
BUT = _set("but aber sondern pero sino mais 但 但是 而是")
NOT = _set(
    "not no non none never neither nor without nicht nein kein keine keinen keinem keiner ohne weder sin ni ninguno "
    "ninguna pas sans aucun aucune 不是 不要 不 非 无 没有 不带 别 否"
)
EXCEPT = _set(
    "except excluding apart_from other_than instead_of rather_than leave_out keep keeping ausser bis_auf statt anstatt "
    "behalte excepto salvo menos en_vez_de en_lugar_de me_quedo sauf hormis au_lieu_de plutot_que garde "
    "除了 除 而不是 保留"
)
BOTH = _set("both beide beiden beides ambos ambas 两个都 两件都 都要 都")
ALL = _set("all every each alle allen todos todas tous toutes 所有")
EVERYTHING = _set(
    "everything whole entire alles ganze ganzen gesamte komplette todo entero completo tout toute 全部 整个 整单"
)
# What stands for a thing that an adjective describes: "the blue one".
ONE = _set("one ones celui celle ceux celles")
NUMBER_SIGNS = _set("# number option no nr nummer numero num choice position 选 选项 号")
CHANGE = frozenset(
    [
        *_declined("exchang chang replac upgrad downgrad updat", "e,ed,ing"),
        *_declined("cambi", "ar,o,a,e,en,arlo,arla"),
        *_declined("echang chang remplac modifi", "er,ez,e"),
        *_set("swap swapped switch switched modify modified trade tauschen umtauschen tausche andern wechseln 换 改"),
    ]
)
# These lead to what a thing is to become: the first always, the second after a verb of change.
INTO = _set("gegen contre 换成 换为 改成 改为 换个")
INTO_AFTER_CHANGE = _set("for to into with auf zu in por a pour par en")
# What may stand between a denial and the thing denied: "I do not mean the lamp".
MEANING = _set("mean meant want wish like es era ist war meine 是 退")
SECOND_THOUGHTS = _set("meant mean no_wait make_that meinte quise_decir quiero_decir veux_dire voulais_dire 我是说")
WHOLES = _set("order item number bestellung artikel pedido articulo commande article 订单")
FINE = _set("fine ok okay good great perfect gut ordnung bien")
ANY_MORE = _set("anymore more longer mehr mas ya 了")
# "I no longer take it" and "I have stopped it" rule a thing out, unless the request is one to be rid of it.
USING = _set(
    "take takes taking use uses using need needs want wants nehme nimmt benutze nutze brauche mochte tomo toma tomar "
    "uso usar necesito quiero prends prend prendre utilise utiliser besoin veux 吃 服 用 需 要"
)
STOPPED = _set("stopped quit discontinued abgesetzt deje dejado arrete cesse 停")
KEEPING = _set("keep keeping behalte me_quedo garde 保留")
RIDDANCE = _set(
    "cancel return refund back end close delete remove stop pause freeze block unsubscribe stornieren kundigen "
    "zuruckgeben zurucksenden zuruckschicken absagen sperren loschen cancelar anular devolver baja bloquear annuler "
    "resilier retourner renvoyer bloquer supprimer 取消 退货 退款 换货"
)
EARLIEST = _set("earliest soonest fruheste fruhesten fruhester fruhestmoglich temprano temprana tot 最早")
LATEST = _set("latest spateste spatesten spatester tard 最晚")
BEFORE_A_DAY = _set("the am den vom el del le du")
TITLES = _set("dr doctor mr mrs ms prof herr herrn frau dra sr sra docteur mme")
RELATIVES = _set(
    "mother mum mom father dad wife husband partner son daughter child kid baby friend boss family mutter vater frau "
    "mann sohn tochter kind madre padre esposa mujer marido hijo hija mere pere femme mari fils fille enfant"
)
WRONG = _set("wrong incorrect falsch falsche equivocado equivocada incorrecto mauvais mauvaise 不对 错了")
PLURAL_PRONOUNS = BOTH | ALL | _set("them they everything alles 它们 全部")
SINGULAR_PRONOUNS = _set("it one es ihn lo celui celle 它")
PAYMENT = _set(
    "refund refunded pay paid payment charge difference money erstatten erstattung zahlen bezahlen differenz reembolso "
    "reembolsen pagar diferencia remboursez remboursement rembourser payer 退款 差价 支付"
)

CARDINALS = _numbered(
    "one two three four five six seven eight nine ten eleven twelve",
    "eins zwei drei vier funf sechs sieben acht neun zehn",
    "uno dos tres cuatro cinco seis siete ocho nueve diez",
    "un deux trois quatre cinq six sept huit neuf dix",
    "一 二/两/两个/两件 三/三个 四 五 六 七 八 九 十",
)
LAST, LAST_BUT_ONE = -1, -2
ORDINALS = {
    **_numbered(
        "first/former second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
        " ".join(
            "/".join(_declined(s, "e,en,er,es,em"))
            for s in ["erst", "zweit", "dritt", "viert", "funft", "sechst", "siebt", "acht"]
        ),
        " ".join(
            "/".join(_declined(s, "o,a"))
            for s in ["primer", "segund", "tercer", "cuart", "quint", "sext", "septim", "octav", "noven"]
        ),
        "premier/premiere/primer deuxieme/seconde troisieme/tercer quatrieme "
        "cinquieme sixieme septieme huitieme neuvieme",
    ),
    **dict.fromkeys(
        _set("last latter final letzte letzten letzter letztes ultimo ultima dernier derniere 最后 最后一个 最后一件"),
        LAST,
    ),
    **dict.fromkeys(
        _set(
            "second_to_last second_last next_to_last vorletzte vorletzten penultimo penultima avant_dernier 倒数第二个"
        ),
        LAST_BUT_ONE,
    ),
}

_COLOURS = {
    "black": "schwarz negr noir 黑",
    "white": "weiss blanc blanch 白",
    "red": "rot roj roug 红",
    "blue": "blau azul bleu 蓝",
    "green": "grun verd vert 绿",
    "yellow": "gelb amarill jaun 黄",
    "grey": "gray grau gris 灰",
    "brown": "braun marron brun 棕",
    "purple": "lila morad violet violett 紫",
    "pink": "rosa 粉",
    "silver": "silber silbern platead argente 银",
    "gold": "golden dorad dore 金",
    "small": "klein pequen petit",
    "medium": "mittel mittler median moyen",
    "large": "gross grand",
}
# A quality describes a thing and names none. Each form leads to the English word, so that languages can be mixed.
QUALITIES = {
    **{
        form: english
        for english, stems in _COLOURS.items()
        for stem in stems.split()
        for form in (_declined(stem, ",e,en,er,es,em,o,a,os,as,s") if stem.isascii() else [stem + "色", stem + "的"])
    },
    **{english: english for english in _COLOURS},
    "big": "large",
    "小号": "small",
    "中号": "medium",
    "大号": "large",
}
del QUALITIES["grosse"]  # also the German for "size"
SIZES = {"s": "small", "m": "medium", "l": "large"}
UNITS = {
    form: forms.split("/")[0]
    for forms in [
        "l/liter/liters/litre/litres/litro/litros/升",
        "inch/inches/zoll/pulgadas/pouces/英寸",
        "ft/foot/feet",
        "h/hour/hours/hr/hrs/stunden/horas/heures/小时",
        "lb/lbs/pound/pounds",
        "%/percent/prozent",
        "ml/milliliters/毫升",
        "w/watt/watts",
        "gb/gigabytes/gigs/go",
    ]
    for form in forms.split("/")
}

STRUCTURE = DEFINITE | INDEFINITE | PREPOSITIONS | AND | OR | BUT | NOT | EXCEPT | BOTH | ALL | EVERYTHING | ONE | INTO
# Words that name no goods. A label may still use them.
COMMON = (
    STRUCTURE
    | CHANGE
    | MEANING
    | SECOND_THOUGHTS
    | ANY_MORE
    | WRONG
    | PAYMENT
    | PLURAL_PRONOUNS
    | SINGULAR_PRONOUNS
    | NUMBER_SIGNS
    | _set(
        """i me we you your is are was were be been am do does did have has had will would should could can may must
        please thanks thank yes yeah ok okay sorry hi hello just only actually instead too so then now again very really
        because since if when which what where there here back up out off take go goes need get got give send sent make
        use put return returned cancel cancelled canceled bought buy ordered received arrived came come broke broken
        damaged faulty defective works work stopped looks seems fits think guess said same other others new old right
        correct most recent latest previous original current rest order orders item items thing things product products
        article articles purchase parcel package delivery shipment shipping address account size colour color price
        reason mistake method way time day days week month year yesterday today tomorrow email mail message help problem
        issue request status box version model variant kind type quality following mind details label
        ich wir sie mir mich uns sind habe haben hat mochte will bitte danke ja nur doch weil da zuruck nehme
        nehmen gern
        gerne zuruckgeben zuruckschicken zurucksenden stornieren bestellt kaputt defekt andere anderen bestellung
        bestellungen artikel ware paket lieferung adresse geld grosse farbe woche konto
        yo me quiero quisiera gustaria favor gracias si solo porque que son devolver cancelar roto rota pedido pedidos
        articulo articulos producto compra paquete direccion dinero talla semana cuenta
        je j nous vous il elle est sont ai veux voudrais souhaite merci oui svp plait ne seulement parce car retourner
        renvoyer rendre annuler prends casse cassee autre commande commandes produit colis livraison argent taille
        couleur semaine compte
        我 想 要 请 谢谢 吧 啊 呢 吗 就 只 个 件 款 那 这 退货 退掉 退回 换货 取消 订单 商品
        东西 一下 帮 帮我 给 地址 以外 之外 其他 其余"""
    )
)
VOCABULARY = COMMON | CARDINALS.keys() | ORDINALS.keys() | QUALITIES.keys() | UNITS.keys() | EARLIEST | LATEST
