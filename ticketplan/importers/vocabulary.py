"""The usual names for columns, and for a missing value. Case, spacing and punctuation do not count."""

from ticketplan.importers.tables import Spellings
from ticketplan.text.keywords import listed

_CUSTOMER_ID = listed(
    "customer id, requester id, contact id, client id, author id, reporter id, caller id, user id, customer number,"
    "customer no, kundennummer, kunden id, 客户编号, 客户id"
)
_EMAIL = listed(
    "requester email, customer email, contact email, author email, reporter email, user email, sender email,"
    "from email, email, email address, primary email, mail, e-mail-adresse, correo, courriel, 邮箱, 电子邮件"
)

TICKET_COLUMNS: Spellings = {
    "id": listed(
        "ticket id, issue key, work item key, ticket number, ticket no, ticket nr, case number, case id, complaint id,"
        "incident id, incident number, request id, conversation id, issue id, id, number, key, ticket, reference, ref,"
        "#, no, nr, ticketnummer, nummer, 工单编号, 工单号, 编号"
    ),
    # Subject comes before title, which in an export that has both is the customer's job.
    "title": listed(
        "subject, ticket subject, ticket title, case subject, email subject, short description, title, summary,"
        "headline, betreff, titel, asunto, título, objet, sujet, titre, 标题, 主题, issue, topic"
    ),
    "body": listed(
        "body, description, ticket description, ticket body, ticket text, issue description, case description,"
        "problem description, email body, message body, customer message, message, text, content, narrative,"
        "complaint narrative, consumer complaint narrative, complaint text, complaint, details, question, request,"
        "inquiry, enquiry, query, beschreibung, nachricht, inhalt, descripción, mensaje, 内容, 描述, 正文, 问题描述,"
        "problem, feedback, comment, comments"
    ),
    "time": listed(
        "created at, created, created time, created date, created on, date created, creation date, creation time,"
        "opened at, opened, date opened, date/time opened, received at, date received, received, submitted at,"
        "date submitted, submitted, requested, sys created on, timestamp, datetime, date, time, erstellt,"
        "erstellt am, datum, fecha, 创建时间, 时间, 日期"
    ),
    "updated": listed(
        "sys updated on, sys updated at, updated at, updated, updated on, last update time, last updated, modified,"
        "last modified"
    ),
    "email": _EMAIL,
    "customer_id": _CUSTOMER_ID,
    "name": listed(
        "requester name, customer name, contact name, author name, full name, requester, customer, reporter, from,"
        "caller, sender, author, contact, name, kunde, 客户, 姓名"
    ),
    "status": listed("status, ticket status, case status, incident state, state, 状态"),
    "priority": listed("priority, ticket priority, case priority, prio, priorität, prioridad, priorité, 优先级"),
    "team": listed("team, group, assignment group, assigned group, group name, queue, gruppe"),
    "assignee": listed("assignee, assigned to, agent, agent name, owner, case owner, bearbeiter"),
    "tags": listed("tags, labels, tag, 标签"),
    "tier": listed("tier, customer tier, requester tier"),
}

CUSTOMER_COLUMNS: Spellings = {"id": [*_CUSTOMER_ID[:1], "id", *_CUSTOMER_ID[1:]], "email": _EMAIL}

EXAMPLE_COLUMNS: Spellings = {
    "text": listed("text, example, sentence, utterance, query, message, body"),
    "label": listed("label, value, category, class, intent"),
}

_NOTHING = {"", "-", "--", "–", "—", "?", "n/a", "#n/a", "na", "null", "none", "nan", "nat", "unknown", "\\n"}
_NOTHING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}


def is_placeholder(cell: str) -> bool:
    """Two customers whose id is "n/a" are not the same customer."""
    return cell.lower() in _NOTHING


ARTICLE_COLUMNS: Spellings = {
    "id": listed("article id, id, key, slug, number, 编号"),
    "title": listed("title, article title, question, subject, name, heading, titel, frage, titre, título, 标题, 问题"),
    "body": listed(
        "body, article body, answer, content, text, article, html, description, solution, antwort, inhalt, réponse,"
        "respuesta, 内容, 答案, 回答, 正文"
    ),
    "url": listed("html url, url, link, article url, address, 链接"),
    "draft": listed("draft, is draft"),
    "published": listed("published, is published, public"),
    "status": listed("status, state, publish status"),
    "visibility": listed("visibility, audience"),
}
