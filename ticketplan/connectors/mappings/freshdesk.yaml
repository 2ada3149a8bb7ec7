# Freshdesk, API v2. Anything here can be overridden in the connections file.
credential:
  basic: "{{ token }}:X"
format: html

usual_names:
  status:
    open: [2, Open]
    pending: [3, Pending, 6, 7]
    solved: [4, Resolved]
    closed: [5, Closed]
    new: 2
  priority: {low: 1, normal: 2, high: 3, urgent: 4}

ticket:
  id: ticket.id
  created_at: ticket.created_at
  updated_at: ticket.updated_at
  title: ticket.subject
  body: ticket.description
  requester:
    id: ticket.requester_id
    email: ticket.requester.email
    name: ticket.requester.name
  status: ticket.status
  priority: ticket.priority
  team: ticket.group_id
  assignee: ticket.responder_id
  tags: ticket.tags
  cc: ticket.cc_emails
  fields:
    type: ticket.type

message:
  id: message.id
  time: message.created_at
  body: message.body
  # What comes in privately is a third party's answer to a forward.
  sender: "'customer' if message.incoming and not message.private else 'staff'"
  private: message.private
  automatic: message.auto_response
  undelivered: message.email_failure_count
  author:
    id: message.user_id
    email: message.from_email.split('<')[-1].rstrip('>') if message.incoming

# An automation's webhook has no times and no message ids, so it serves best to start a poll.
webhooks:
  start_a_poll:
    when: polls
    poll: true
  created:
    when: "'ticket_action:created' in body.freshdesk_webhook.triggered_event"
    events: [created]
    ticket: body.freshdesk_webhook
    read: &placeholders
      id: ticket.ticket_id
      title: ticket.ticket_subject
      body: ticket.ticket_description
      requester:
        email: ticket.requester_email | default(ticket.ticket_contact_email)
        name: ticket.requester_name | default(ticket.ticket_contact_name)
      status: ticket.ticket_status
      priority: ticket.ticket_priority
      fields:
        type: ticket.ticket_type
  note_or_reply_without_its_text:
    when: body.freshdesk_webhook.triggered_event.startswith(('{note_type', '{reply_sent'))
  changed:
    when: body.freshdesk_webhook is defined
    events: [updated]
    ticket: body.freshdesk_webhook
    read: *placeholders

api:
  me: {get: /api/v2/agents/me, value: result.id}
  ticket: {get: "/api/v2/tickets/{{ id }}?include=requester"}
  messages:
    get: /api/v2/tickets/{{ id }}/conversations
    query: {page: "{{ page }}", per_page: 100}
    page_size: 100
  changed:
    get: /api/v2/tickets
    query:
      updated_since: "{{ since }}"
      order_by: updated_at
      order_type: asc
      include: description,requester
      page: "{{ page }}"
      per_page: 100
    page_size: 100
  teams: {get: /api/v2/groups, query: {page: "{{ page }}", per_page: 100}, page_size: 100}
  assignees: {get: /api/v2/agents, query: {page: "{{ page }}", per_page: 100}, page_size: 100}
  note: {post: "/api/v2/tickets/{{ id }}/notes", json: {body: "{{ text }}", private: true}}
  reply: {post: "/api/v2/tickets/{{ id }}/reply", json: {body: "{{ text }}"}}
  set:
    title: {put: "/api/v2/tickets/{{ id }}", json: {subject: "{{ value }}"}}
    status: {put: "/api/v2/tickets/{{ id }}", json: {status: "{{ value | int }}"}}
    priority: {put: "/api/v2/tickets/{{ id }}", json: {priority: "{{ value | int }}"}}
    team: {put: "/api/v2/tickets/{{ id }}", json: {group_id: "{{ value | int }}"}}
    assignee: {put: "/api/v2/tickets/{{ id }}", json: {responder_id: "{{ value | int }}"}}
    tags: {put: "/api/v2/tickets/{{ id }}", json: {tags: "{{ value }}"}}
    fields.type: {put: "/api/v2/tickets/{{ id }}", json: {type: "{{ value }}"}}
  clear:
    team: {put: "/api/v2/tickets/{{ id }}", json: {group_id: null}}
    assignee: {put: "/api/v2/tickets/{{ id }}", json: {responder_id: null}}
