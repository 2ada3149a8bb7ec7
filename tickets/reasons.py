"""The audit log's codes, in words."""

HAND_OFF_REASONS = {
    "unmet_goal": "a goal cannot be reached",
    "no_step": "the customer's message led to no step",
    "doubt": "an unsure fact changes the plan",
    "unreadable": "the text could not be read",
    "over_budget": "the search for a plan ran over its budget",
    "looping": "the policy's goals keep undoing each other",
    "stranger": "someone other than the requester has written",
    "unsupported_draft": "a drafted reply did not pass its check",
}

BAR_REASONS = {
    "once": "its `once` key is taken",
    "done_otherwise": "another ticket has made that write with other arguments, or may have",
    "merged_write": "a ticket that was merged into this one has a write in doubt",
    "order_in_doubt": "events came out of order, and in one order it must not run",
    "solved": "others have solved the ticket",
    "erased": "it ran before, and what would stop a repeat was erased",
    "gives_false": "it did not give what was hoped for",
    "refused": "it was refused",
    "failed": "it failed",
    "blocked": "a rule or its needs stopped it",
    "denied": "its approval was denied",
    "approval_expired": "nobody approved it in time",
    "no_answer": "the customer did not answer in time",
    "waiting": "it is waiting",
    "closed": "the ticket is closed",
    "with_a_person": "a person has the ticket",
    "set_by_a_person": "it would undo a person's change",
    "stranger": "someone other than the requester has written",
    "shadow": "it is in shadow mode",
    "unsupported": "its draft did not pass the check",
    "unanswerable": "the articles do not answer the question",
    "capped": "the cap on replies is reached",
    "bounced": "mail to the customer's address bounces",
    "no_customer_message": "no customer has written",
}
