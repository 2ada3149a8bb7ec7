# Chatwoot's application API. Anything here can be overridden in the connections file.
variables:
  account_id: null
signature:
  scheme: hmac
  header: X-Chatwoot-Signature
  prefix: sha256=
  time_header: X-Chatwoot-Timestamp
credential:
  header: api_access_token
  value: "{{ token }}"
format: markdown

usual_names:
  # In Chatwoot, pending means that a bot has the conversation.
  status: {new: pending, open: open, pending: snoozed, solved: resolved, closed: resolved}
  priority: {normal: medium}

# Nobody is verified. `hmac_verified` vouches for an identifier, and the browser chooses the address beside it.
ticket:
  id: ticket.id
  created_at: ticket.created_at
  updated_at: ticket.updated_at | default(ticket.last_activity_at)
  title: ticket.additional_attributes.mail_subject
  requester:
    id: ticket.meta.sender.id
    email: ticket.meta.sender.email
    name: ticket.meta.sender.name
  status: ticket.status
  priority: ticket.priority | default('medium')
  team: ticket.meta.team.id
  assignee: ticket.meta.assignee.id
  tags: ticket.labels
  fields:
    inbox: ticket.inbox_id

# A webhook names a message's type, and the API numbers it.
message:
  id: message.id
  time: message.created_at
  body: message.content
  skip: message.message_type in ['activity', 2]
  sender: >-
    'customer' if message.message_type in ['incoming', 0]
    else 'helpdesk' if message.message_type in ['template', 3]
    or message.sender.type | default('user') != 'user'
    or message.content_attributes.automation_rule_id is defined
    or message.additional_attributes.campaign_id is defined
    else 'staff'
  private: message.private
  automatic: message.content_attributes.email.auto_reply
  key: message.content_attributes.ticketplan_key
  # A webhook may leave the status out.
  undelivered: >-
    message.status | default('') in ['failed', 3]
    or message.content_attributes.external_error | default('') and message.status | default('') not in ['delivered', 'read']
  author:
    id: message.sender.id
    email: message.sender.email
    name: message.sender.name

# A conversation is created before anything is said, so its ticket comes with a customer's message. One that has been
# answered may be older than the connection, and is left to the poll, which brings its history too.
webhooks:
  unanswered:
    when: >-
      body.event == 'message_created' and body.message_type == 'incoming'
      and not body.conversation.first_reply_created_at | default(0)
    events: [created, message]
    ticket: body.conversation
  message:
    when: body.event == 'message_created'
    events: [message]
    ticket: body.conversation
  delivery:
    when: body.event == 'message_updated' and body.message_type == 'outgoing'
    events: [message]
    ticket: body.conversation
  changed:
    when: body.event in ['conversation_updated', 'conversation_status_changed']
    events: [updated]

api:
  me: {get: /api/v1/profile, value: result.id}
  ticket: {get: "/api/v1/accounts/{{ account_id }}/conversations/{{ id }}"}
  messages:
    get: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/messages
    query: {after: "{{ last.id | default(0) }}"}
    value: result.payload
    page_size: 100
  changed:
    get: /api/v1/accounts/{{ account_id }}/conversations
    query: {status: all, assignee_type: all, sort_by: last_activity_at_desc, page: "{{ page }}"}
    value: result.data.payload
    time: ticket.last_activity_at
    newest_first: true
    # A reply that fails is no activity.
    mark: "[ticket.updated_at | default(0), ticket.last_non_activity_message.status | default('')]"
    # The size of a page is the server's setting, so only an empty one is the last.
    page_size: 1
  teams: {get: "/api/v1/accounts/{{ account_id }}/teams"}
  assignees: {get: "/api/v1/accounts/{{ account_id }}/agents"}
  note:
    post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/messages
    json: {content: "{{ text }}", message_type: outgoing, private: true, content_attributes: {ticketplan_key: "{{ key }}"}}
  reply:
    post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/messages
    json: {content: "{{ text }}", message_type: outgoing, private: false, content_attributes: {ticketplan_key: "{{ key }}"}}
  set:
    status:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/toggle_status
      json: {status: "{{ value }}"}
    priority:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/toggle_priority
      json: {priority: "{{ value }}"}
    team:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/assignments
      json: {team_id: "{{ value | int }}"}
    assignee:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/assignments
      json: {assignee_id: "{{ value | int }}"}
    tags:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/labels
      json: {labels: "{{ value }}"}
  clear:
    team:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/assignments
      json: {team_id: null}
    assignee:
      post: /api/v1/accounts/{{ account_id }}/conversations/{{ id }}/assignments
      json: {assignee_id: null}
