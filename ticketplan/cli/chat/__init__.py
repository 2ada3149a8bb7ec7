"""`ticketplan chat`: a conversation in the terminal."""
