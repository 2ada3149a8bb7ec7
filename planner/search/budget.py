"""Work is counted, never timed, so that the same question gets the same answer on any machine."""


class SearchBudgetError(Exception):
    """The work allowed is used up."""


class Meter:
    __slots__ = ("left",)

    def __init__(self, budget: int) -> None:
        self.left = budget

    def spend(self, units: int = 1) -> None:
        self.left -= units
        if self.left < 0:
            raise SearchBudgetError
