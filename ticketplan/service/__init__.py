"""What can be done to tickets, each in a unit of work: ingestion, staff's commands and controls."""
