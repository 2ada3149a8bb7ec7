"""The usual names for a ticket's columns and values. Case, spacing and punctuation do not count."""

from ticketplan.importers.tables import Spellings, plain


def _list(words: str) -> list[str]:
    return [word.strip() for word in words.split(",")]


def _meanings(**words: str) -> dict[str, str]:
    return {plain(word): meaning for meaning, spellings in words.items() for word in _list(spellings)}


_CUSTOMER_ID = _list(
    "customer id, requester id, contact id, client id, author id, reporter id, caller id, user id, customer number,"
    "customer no, kundennummer, kunden id, 客户编号, 客户id"
)
_EMAIL = _list(
    "requester email, customer email, contact email, author email, reporter email, user email, sender email,"
    "from email, email, email address, primary email, mail, e-mail-adresse, correo, courriel, 邮箱, 电子邮件"
)

TICKET_COLUMNS: Spellings = {
    "id": _list(
        "ticket id, issue key, work item key, ticket number, ticket no, ticket nr, case number, case id, complaint id,"
        "incident id, incident number, request id, conversation id, issue id, id, number, key, ticket, reference, ref,"
        "#, no, nr, ticketnummer, nummer, 工单编号, 工单号, 编号"
    ),
    # Subject comes before title, which in an export that has both is the customer's job.
    "title": _list(
        "subject, ticket subject, ticket title, case subject, email subject, short description, title, summary,"
        "headline, betreff, titel, asunto, título, objet, sujet, titre, 标题, 主题, issue, topic"
    ),
    "body": _list(
        "body, description, ticket description, ticket body, ticket text, issue description, case description,"
        "problem description, email body, message body, customer message, message, text, content, narrative,"
        "complaint narrative, consumer complaint narrative, complaint text, complaint, details, question, request,"
        "inquiry, enquiry, query, beschreibung, nachricht, inhalt, descripción, mensaje, 内容, 描述, 正文, 问题描述,"
        "problem, feedback, comment, comments"
    ),
    "time": _list(
        "created at, created, created time, created date, created on, date created, creation date, creation time,"
        "opened at, opened, date opened, date/time opened, received at, date received, received, submitted at,"
        "date submitted, submitted, requested, sys created on, timestamp, datetime, date, time, erstellt,"
        "erstellt am, datum, fecha, 创建时间, 时间, 日期"
    ),
    "updated": _list(
        "sys updated on, sys updated at, updated at, updated, updated on, last update time, last updated, modified,"
        "last modified"
    ),
    "email": _EMAIL,
    "customer_id": _CUSTOMER_ID,
    "name": _list(
        "requester name, customer name, contact name, author name, full name, requester, customer, reporter, from,"
        "caller, sender, author, contact, name, kunde, 客户, 姓名"
    ),
    "status": _list("status, ticket status, case status, incident state, state, 状态"),
    "priority": _list("priority, ticket priority, case priority, prio, priorität, prioridad, priorité, 优先级"),
    "team": _list("team, group, assignment group, assigned group, group name, queue, gruppe"),
    "assignee": _list("assignee, assigned to, agent, agent name, owner, case owner, bearbeiter"),
    "tags": _list("tags, labels, tag, 标签"),
    "tier": _list("tier, customer tier, requester tier"),
}

CUSTOMER_COLUMNS: Spellings = {"id": [*_CUSTOMER_ID[:1], "id", *_CUSTOMER_ID[1:]], "email": _EMAIL}

EXAMPLE_COLUMNS: Spellings = {
    "text": _list("text, example, sentence, utterance, query, message, body"),
    "label": _list("label, value, category, class, intent"),
}

STATUSES = _meanings(
    new="new, to do, backlog, neu, 新建",
    open="open, opened, reopened, active, assigned, in progress, work in progress, waiting for support, offen,"
    "in bearbeitung, 处理中",
    pending="pending, waiting, hold, on hold, waiting on customer, waiting for customer, waiting on third party,"
    "pending customer response, awaiting user info, awaiting vendor, pending reminder, stalled, snoozed, wartend,"
    "awaiting problem, awaiting evidence, awaiting caller, awaiting change",
    solved="solved, resolved, done, fixed, completed, gelöst, erledigt, 已解决",
    closed="closed, closed complete, closed incomplete, closed skipped, deleted, cancelled, canceled,"
    "geschlossen, 已关闭",
)

# Bare numbers are left out: 1 is the lowest priority in some helpdesks and the highest in others.
PRIORITIES = _meanings(
    low="low, lowest, minor, trivial, planning, p4, p5, niedrig, 低",
    normal="normal, medium, moderate, standard, p3, mittel, 中, 普通",
    high="high, major, p2, hoch, 高",
    urgent="urgent, highest, critical, blocker, emergency, p0, p1, dringend, kritisch, 紧急",
)

_NOTHING = {"", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "null", "none", "nan", "nat", "unknown", "\\n"}
_NOTHING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}


def is_placeholder(cell: str) -> bool:
    """Two customers whose id is "n/a" are not the same customer."""
    return cell.lower() in _NOTHING


ARTICLE_COLUMNS: Spellings = {
    "id": _list("article id, id, key, slug, number, 编号"),
    "title": _list("title, article title, question, subject, name, heading, titel, frage, titre, título, 标题, 问题"),
    "body": _list(
        "body, article body, answer, content, text, article, html, description, solution, antwort, inhalt, réponse,"
        "respuesta, 内容, 答案, 回答, 正文"
    ),
    "url": _list("html url, url, link, article url, address, 链接"),
    "draft": _list("draft, is draft"),
    "published": _list("published, is published, public"),
    "status": _list("status, state, publish status"),
    "visibility": _list("visibility, audience"),
}
