"""The stream of server-sent events. It is derived from what is committed, so the workers know nothing of it."""
