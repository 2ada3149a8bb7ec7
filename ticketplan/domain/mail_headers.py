"""What a mail's event keeps of its headers, so that its thread can be found among the mails that came before."""

from pydantic import BaseModel, Field


class MailHeaders(BaseModel):
    id: str = Field(max_length=410)
    references: list[str] = Field(default_factory=list, max_length=100)
    """The mails that it answers, oldest first."""
    mailbox: str = ""
    """The address of ours that this copy was delivered to, where that is known."""
    outsiders: list[str] = Field(default_factory=list, max_length=100)
    """The recipients who are not known to be ours."""
    date: str = ""
    subject: str = ""
    from_us: bool = False
    """It seems to be the staff's, or a mailing. Nobody vouches for that."""
