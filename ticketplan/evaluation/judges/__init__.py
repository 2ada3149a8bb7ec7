"""Models that give verdicts, each on a client of its own."""
