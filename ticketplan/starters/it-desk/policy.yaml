# A starter policy for a company's IT desk.
#
#   Password reset      a verified employee says yes and gets a link from the directory; anyone else, a technician
#   Outage              the first report pages the on-call; later ones are linked to it, and all get the all-clear
#   Access request      granted when the employee has said yes and their manager approves
#   Security, devices   assigned by skill
#
# It calls the connections `directory`, `on_call` and `leads` (see connections.yaml). It needs users with the skills
# network, email, apps, general, identity, security and devices; a ticket that nobody fits is handed off.
# Employees share one mail domain, so on a helpdesk run `ticketplan caps set --domain off`.
version: 1
name: it-desk
languages: [en, de, es, fr, zh]
translations: translations.yaml   # when you reword a text here, reword it there too

facts:
  # Read from the employee's words. The examples are model-written; add your own tickets to them.
  intent:
    from: text
    describe: >-
      password_reset for the writer's own password; outage if a shared service is down; access_request for new rights;
      security for phishing, malware, a break-in or a lost device; device for trouble with one person's equipment;
      other for all else, including thanks, a bare name of an application and someone else's password
    values: [password_reset, outage, access_request, security, device, other]
    default: other
    sticky: true                  # a later "any news?" does not erase it
    examples: intent.csv
  system:
    from: text
    describe: what is affected; network includes VPN and Wi-Fi, apps are business applications
    values: [network, email, apps, unclear]
    default: unclear
    sticky: true
    examples: system.csv

  # Taken from the message, the employee's record and the ticket.
  verified:                       # anyone can forge a From address, or write on someone else's ticket
    from: record
    expr: &verified message.author.verified and message.author.email is same_address(requester.email)
    default: false
  has_manager: {from: record, expr: requester.manager|trim != '', default: false}
  linked: {from: record, expr: ticket.linked, default: false}
  duplicate: {from: record, expr: ticket.duplicate_of is defined, default: false}
  outage_over:
    from: record
    expr: ticket.original_solved if ticket.duplicate_of is defined else ticket.linked and ticket.status == 'solved'
    default: false
  assigned: {from: record, expr: ticket.assignee is defined, default: false}
  urgent: {from: record, expr: ticket.priority == 'urgent', default: false}
  prioritised: {from: record, expr: "ticket.priority in ['high', 'urgent']", default: false}
  nearly_late: {from: record, expr: "'warning' in [sla.first_response, sla.resolution]", default: false}
  late: {from: record, expr: "'breached' in [sla.first_response, sla.resolution]", default: false}

  # What the agent remembers having done.
  paged: {from: agent}
  all_clear_sent: {from: agent}
  leads_told: {from: agent}
  answered: {from: agent, reset: on_message}

requests:
  # The directory sends the link to the recovery contact that it has on file, so no secret passes through the ticket.
  password_reset:
    describe: reset your password
    examples: intent.csv
    counter_examples: intent.csv  # its other rows, so that an outage or a break-in is taken for no request
    require:
      - &is_the_employee
        that: *verified
        else: We first have to confirm who you are. Please do not send any password.
        hand_off: true
      - that: facts.intent != 'security'                      # a break-in is for a technician, and so is a doubt
      - that: "'password_reset' not in conversation.done"     # whoever asks again is stuck, and gets a person
    confirm: We can send a link for choosing a new password for {{ requester.email }} to your recovery contact. Shall we?
    once: false
    do:
      http:
        connection: directory
        post: /password-resets
        json: {user: "{{ requester.email }}"}
        keep: [id]                # and nothing else of the answer, so that no reply could quote a secret
        idempotent: true
    reply: >-
      We have sent a link for choosing a new password to your recovery contact. We will never ask for your
      password. If the link does not come, reply and a technician will help.
    names: {do: send_reset_link, reply: confirm_reset}

  access_request:
    describe: get access to an application
    examples: intent.csv
    collect:
      app:                        # list here what a manager's word is enough for; nothing else can be granted
        pattern: '(?i)(?<![a-z0-9])(?:jira|confluence|salesforce|github|sap|tableau|figma)(?![a-z0-9])'
        ask: >-
          Which application do you need? We can arrange Jira, Confluence, Salesforce, GitHub, SAP, Tableau and Figma
          here. For anything else, ask for a person.
    require:
      - *is_the_employee
      - that: requester.manager | default('', true) | trim != ''
    confirm: We will ask your manager to approve standard access to {{ answers.app }} for you. Shall we go ahead?
    # `requester.manager` is a user's name or address. Nobody can approve their own request.
    approval: {person: "{{ requester.manager }}", expires: 3d}
    once: false                   # other employees may ask for the same application
    do:
      http:
        connection: directory
        post: /grants
        json: {user: "{{ requester.email }}", app: "{{ answers.app|lower }}", role: standard}
        keep: [id]
        idempotent: true
    reply: Your manager has approved, and you now have standard access to {{ answers.app }}.
    names: {do: grant_access, reply: confirm_access}

goals:                            # the first matters most. A message that no goal covers is handed off
  - name: page_once
    when: {intent: outage, outage_over: false, all_clear_sent: false}
    want: [{paged: true}, {duplicate: true}]
  - name: give_all_clear
    when: {outage_over: true}
    want: {all_clear_sent: true}
  - name: treat_as_urgent
    when: [{intent: security}, &first_report {intent: outage, linked: true, duplicate: false, outage_over: false}]
    want: {urgent: true}
  - name: keep_reporter_informed
    when: {intent: outage, linked: true, outage_over: false, all_clear_sent: false}
    want: {answered: true}
  - name: acknowledge_request
    when: &hands_on {intent: [security, device]}
    want: {answered: true}
  - name: find_a_technician
    when:
      - *first_report
      - *hands_on
      - {intent: [password_reset, access_request], verified: false}
      - {intent: access_request, has_manager: false}
    want: {assigned: true}
  - name: hurry
    when: {nearly_late: true}
    want: {prioritised: true}
  - name: report_breach
    when: {late: true}
    want: {leads_told: true}

actions:
  # Outages. A report is a duplicate if an open one of the last four hours is about the same system and reads alike.
  - name: link_report
    needs: {intent: outage, linked: false}
    gives: {linked: true}
    do: {link: {similarity: 0.4, within: 4h, same: "{{ facts.system }}"}}
  - name: page_on_call
    needs: {intent: outage, linked: true, duplicate: false, paged: false}
    gives: {paged: true}
    do:
      notify:
        connection: on_call
        text: "Outage reported ({{ facts.system }}) in ticket {{ ticket.id }}. Solve it to give everyone the all-clear."
        idempotent: true          # if the answer is lost, a second page is better than none
  - name: confirm_outage
    needs: {intent: outage, paged: true, duplicate: false, answered: false}
    gives: {answered: true}
    do:
      reply:
        status: open
        text: Thank you. The on-call engineer has been paged, and we will write here when it is over.
  - name: confirm_known_outage
    needs: {intent: outage, duplicate: true, answered: false}
    gives: {answered: true}
    do:
      reply:
        status: pending           # which pauses this ticket's SLA; the first report's goes on
        counts_as_response: true
        text: >-
          Thank you. This looks like an outage that we already know of (ticket {{ ticket.duplicate_of }}).
          We will write here when it is over.
  - name: send_all_clear
    needs: {outage_over: true, all_clear_sent: false}
    gives: {all_clear_sent: true}
    when_solved: true             # staff solve the first report, and its reporter hears of that too
    do:
      reply:
        status: solved
        counts_as_response: true
        text: The outage that you reported is over. If it still does not work for you, please reply.

  # Work for people. While everyone with the skill is full, the ticket waits in line.
  - name: acknowledge
    needs: {intent: [security, device], answered: false}
    gives: {answered: true}
    do: {reply: {status: open, text: Thank you. A technician will answer you here.}}
  - name: assign_outage
    needs: {intent: outage, linked: true, duplicate: false, assigned: false}
    gives: {assigned: true}
    do: {assign: {by: least_load, skills: ["{{ 'general' if facts.system == 'unclear' else facts.system }}"]}}
  - name: assign_to_identity
    needs: {intent: [password_reset, access_request], assigned: false}
    gives: {assigned: true}
    do: {assign: {by: round_robin, skills: [identity]}}
  - name: assign_to_security
    needs: {intent: security, assigned: false}
    gives: {assigned: true}
    do: {assign: {by: least_load, skills: [security]}}
  - name: assign_to_devices
    needs: {intent: device, assigned: false}
    gives: {assigned: true}
    do: {assign: {by: least_load, skills: [devices]}}

  - name: raise_priority
    needs: {prioritised: false}
    gives: {prioritised: true}
    do: {update: {priority: high}}
  - name: mark_urgent
    needs: {urgent: false}
    gives: {urgent: true, prioritised: true}
    do: {update: {priority: urgent}}
  - name: tell_leads
    gives: {leads_told: true}
    do: {notify: {connection: leads, text: "Ticket {{ ticket.id }} has breached its SLA.", idempotent: true}}

rules:                            # what must never happen, whatever is changed above
  - {name: duplicates_never_page, never: page_on_call, when: [{linked: false}, {duplicate: true}]}
  - {name: never_page_twice, never: page_on_call, when: {paged: true}}
  - {name: no_early_all_clear, never: send_all_clear, when: {outage_over: false}}
  - {name: never_lower_a_priority, never: raise_priority, when: {prioritised: true}}

hand_off: {team: it-desk}

calendars:
  office:                         # set your own zone, and add `holidays: [DE-BY]` or the like
    timezone: UTC
    hours: {mon-fri: "08:00-18:00"}

slas:                             # the first that matches applies; with no calendar, nights and weekends count
  - {name: urgent, when: {urgent: true}, first_response: 30m, resolution: 4h, warn_at: 80%}
  - {name: standard, calendar: office, first_response: 4h, resolution: 30h, warn_at: 80%}
