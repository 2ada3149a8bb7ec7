"""Keyset paging. A cursor is the sort key of the last row that was looked at."""

import base64
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import AwareDatetime, BaseModel, Field, TypeAdapter
from pydantic_core import to_json

from ticketplan.gateway.problems import Problem
from ticketplan.store.pages import START, After

T = TypeVar("T")
K = TypeVar("K")

Seq = Annotated[int, Field(ge=0, lt=2**31)]
BY_NUMBER: TypeAdapter[int] = TypeAdapter(Seq)
_BY_TIME: TypeAdapter[tuple[Any, uuid.UUID]] = TypeAdapter(tuple[AwareDatetime, uuid.UUID])


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Send it as `cursor` for the next page. Null on the last.")


def cursor_of(key: object) -> str:
    return base64.urlsafe_b64encode(to_json(key)).decode().rstrip("=")


@dataclass(frozen=True)
class Paging:
    limit: int
    cursor: str | None

    def after(self, shape: TypeAdapter[K], start: K) -> K:
        if not self.cursor:
            return start
        try:
            return shape.validate_json(base64.urlsafe_b64decode(self.cursor + "=="))
        except ValueError:
            raise Problem(422, "cursor: give the `next` of this list's previous page, unchanged.") from None

    def after_time(self) -> After:
        return self.after(_BY_TIME, START)

    def page(
        self,
        rows: Sequence[Any],
        key: Callable[[Any], object],
        items_of: Callable[[Any], Iterable[Any]],
        asked: int | None = None,
    ) -> dict[str, Any]:
        """`rows` answers a request for one more than `asked`, or than the limit. A row's items stay on one page."""
        items: list[Any] = []
        for number, row in enumerate(rows):
            if len(items) >= self.limit or number == (asked or self.limit):
                return {"items": items, "next": cursor_of(key(rows[number - 1]))}
            items += items_of(row)
        return {"items": items, "next": None}


async def _paging(
    limit: Annotated[int, Query(ge=1, le=500)] = 50, cursor: Annotated[str | None, Query(max_length=200)] = None
) -> Paging:
    return Paging(limit, cursor)


Paged = Annotated[Paging, Depends(_paging)]
