"""The base of every document that is stored as JSON."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    # During a rolling upgrade an older worker must carry along what a newer one wrote.
    model_config = ConfigDict(extra="allow")

    if not TYPE_CHECKING:
        # Pydantic's own notes which fields were set, which nothing here asks, and takes ten times as long.
        __setattr__ = object.__setattr__
