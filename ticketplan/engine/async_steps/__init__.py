"""Steps that go on beside the ticket's own work: specialists, and other agents' tasks."""
