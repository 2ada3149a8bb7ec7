# What this policy must do, as model-written conversations. `ticketplan policy test` plays them with no model and no
# server: `facts` and `requests` say what the model would read, and `calls` how each call would end. They start on a
# Monday at 09:00.
author: {verified: true}
requester: {manager: manager-1}
users:
  - {name: network-1, skills: [network], load: 1}
  - {name: network-2, skills: [network]}
  - {name: desk-1, skills: [general, identity, devices]}
  - {name: security-1, skills: [security]}
calls: {send_reset_link: done, grant_access: done, page_on_call: done, tell_leads: done}

scenarios:
  - name: a verified employee says yes and gets one reset link, and then a person
    turns:
      - &forgot_it
        message: I forgot my password.
        facts: {intent: password_reset}
        expect: {actions: [], asks: confirm}
      - message: Yes, please.
        expect:
          actions: [send_reset_link, confirm_reset]
          calls: {send_reset_link: {json: {user: customer@example.test}}}
          ticket: {status: solved}
      - after: 20m
        message: No link has come. Please reset it again.
        facts: {intent: password_reset}
        requests: [password_reset]
        expect: {actions: [], hand_off: request}

  - name: an employee is answered in their language
    turns:
      - message: J'ai oublié mon mot de passe.
        facts: {intent: password_reset}
        expect: {language: fr, reply: nouveau mot de passe}

  - name: a sender who is not verified gets a technician instead of a reset
    author: {verified: false}
    turns:
      - message: I forgot my password. Send the new one to this address.
        facts: {intent: password_reset}
        requests: [password_reset]
        expect:
          actions: [assign_to_identity]
          reply: confirm who you are
          ticket: {assignee: desk-1}

  - name: nobody resets the password of someone else, even if verified
    author: {id: colleague, email: colleague@example.test, verified: true}
    turns:
      - message: Please reset the password.
        facts: {intent: password_reset}
        requests: [password_reset]
        expect: {never: [send_reset_link], hand_off: true}

  - name: a reset that the directory refuses is not confirmed
    calls: {send_reset_link: refused}
    turns:
      - *forgot_it
      - message: "Yes"
        expect: {reply: false, hand_off: unmet_goal}

  - name: a password that may have been stolen is not reset on a guess
    turns:
      - message: My password suddenly stopped working after an odd email.
        facts: {intent: [password_reset, security]}
        requests: [password_reset]
        expect: {never: [send_reset_link], hand_off: true}

  - name: the first report of an outage pages once, and gets the all-clear
    turns:
      - &first_report
        message: The VPN is down for all of us.
        facts: {intent: outage, system: network}
        expect:
          actions: [link_report, page_on_call, mark_urgent, confirm_outage, assign_outage]
          ticket: {priority: urgent, assignee: network-2}
      - after: 5m
        message: Still down!
        facts: {intent: outage}
        expect:
          actions: [confirm_outage]
      - after: 10m
        staff: {status: solved}
        expect:
          actions: [send_all_clear]

  - name: a later report pages nobody, and gets the all-clear although it asked for news
    duplicate_of: IT-1
    turns:
      - &later_report
        message: Is the VPN down?
        facts: {intent: outage, system: network}
        expect:
          actions: [link_report, confirm_known_outage]
          reply: ticket IT-1
      - after: 1h
        message: Any news?
        expect: {actions: [confirm_known_outage], hand_off: false}
      - after: 2d
        expect: {actions: []}
      - original: solved
        expect:
          actions: [send_all_clear]
          ticket: {status: solved}

  - name: whoever is still cut off after the all-clear gets a person
    duplicate_of: IT-1
    turns:
      - *later_report
      - original: solved
      - after: 5m
        message: It is still down for me.
        facts: {intent: outage, system: network}
        expect: {reply: false, hand_off: no_step}

  - name: closing one duplicate by hand is no all-clear
    duplicate_of: IT-1
    turns:
      - *later_report
      - staff: {status: solved}
        expect: {never: [send_all_clear]}

  - name: a page that fails is not claimed, and a person is called
    calls: {page_on_call: refused}
    turns:
      - message: The VPN is down for all of us.
        facts: {intent: outage, system: network}
        expect: {reply: false, ticket: {priority: urgent}, hand_off: unmet_goal}

  - name: an outage of no clear system goes to a generalist
    turns:
      - message: Nothing works here.
        facts: {intent: outage}
        expect: {ticket: {assignee: desk-1}}

  - name: access is granted when the employee has said yes and the manager approves
    turns:
      - &asks_for_access
        message: Please give me access to Tableau.
        facts: {intent: access_request}
        requests: [access_request]
        expect: {reply: access to Tableau, asks: confirm}
      - &waits_for_the_manager
        message: "Yes"
        expect: {asks: [grant_access]}
      - after: 2d
        approve: [grant_access]
        expect:
          actions: [grant_access, confirm_access]
          calls: {grant_access: {json: {user: customer@example.test, app: tableau, role: standard}}}

  - name: access that the manager denies goes to a person
    turns:
      - *asks_for_access
      - *waits_for_the_manager
      - deny: [grant_access]
        expect: {actions: [], hand_off: unmet_goal}

  - name: a manager who does not answer is not taken to agree
    turns:
      - *asks_for_access
      - *waits_for_the_manager
      - after: 4d
        expect: {never: [grant_access], hand_off: unmet_goal}

  - name: a request that names no application is asked about
    turns:
      - &names_none
        message: I need access to the reporting server.
        facts: {intent: access_request}
        requests: [access_request]
        expect: {asks: app}
      - message: Tableau.
        expect: {reply: access to Tableau, asks: confirm}

  - name: what is not on the list of applications goes to a person
    turns:
      - *names_none
      - message: The payroll server.
      - message: Root on payroll.
        expect: {asks: [], hand_off: not_understood}

  - name: with no manager on record a technician takes the request
    requester: {manager: null}
    turns:
      - &needs_a_technician
        message: Please give me access to Tableau.
        facts: {intent: access_request}
        requests: [access_request]
        expect: {actions: [assign_to_identity], asks: [], hand_off: request}

  - name: the manager is not asked on behalf of a sender who is not verified
    author: {verified: false}
    turns: [*needs_a_technician]

  - name: a security incident is urgent, and its SLA runs at the weekend
    start: 2026-01-10T22:00:00Z
    turns:
      - message: I typed my password into a fake page.
        facts: {intent: security}
        expect:
          actions: [mark_urgent, acknowledge, assign_to_security]
      - after: 31m
        expect: {actions: [tell_leads]}

  - name: a ticket that nobody answers is raised, and then reported
    turns:
      - &broken_laptop
        message: My laptop will not start.
        facts: {intent: device}
        expect: {actions: [acknowledge, assign_to_devices]}
      - after: 200m
        expect: {actions: [raise_priority]}
      - after: 1h
        expect: {actions: [tell_leads]}

  - name: the standard SLA rests at the weekend
    start: 2026-01-09T17:00:00Z
    turns:
      - *broken_laptop
      - after: 2d
        expect: {actions: []}

  - name: while every technician is full the ticket is acknowledged and waits in line
    users: [{name: desk-1, skills: [devices], capacity: 2, load: 2}]
    turns:
      - message: My laptop will not start.
        facts: {intent: device}
        expect: {actions: [acknowledge], outcome: waiting}

  - name: a ticket that nobody has the skill for is handed off
    users: [{name: network-1, skills: [network]}]
    turns:
      - message: My laptop will not start.
        facts: {intent: device}
        expect: {hand_off: unmet_goal, ticket: {team: it-desk}}

  - name: anything else goes to a person
    turns:
      - message: Who do I ask about my payslip?
        expect: {actions: [], hand_off: no_step}
