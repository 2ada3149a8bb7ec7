"""Raw mail read as events: its parts, bounces, automatic replies and threads."""
