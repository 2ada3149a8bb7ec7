"""One module for each helpdesk: hear its events, and write back."""
