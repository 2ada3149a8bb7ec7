"""A ticket's fields, grouped by owner. Each group says what an erasure keeps of it, and what a merge passes on."""
