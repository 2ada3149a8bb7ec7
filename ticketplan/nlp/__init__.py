"""The NLP service: it reads facts from text and decides nothing."""
