"""The HTTP surface: events, webhooks and the API, each behind a credential."""
