"""The one error type for users' mistakes."""

from collections.abc import Iterable
from difflib import get_close_matches


class FselError(ValueError):
    """A mistake that the user can mend. The message gives the cause and the remedy on one line.

    `field` names the setting at fault, so that a form can show the message beside it.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


def unknown(what: str, name: object, known: Iterable[str], field: str | None = None) -> FselError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    folded, typed = {other.casefold(): other for other in names}, str(name).casefold()
    holding = [other for other in folded if typed in other]
    if close := get_close_matches(typed, folded, n=1) or holding * (len(holding) == 1 and len(typed) > 1):
        remedy = f"Did you mean {folded[close[0]]!r}?"
    elif names:
        remedy = f"Choose from {listed(names, 20)}."
    else:
        remedy = "There is none to set."
    return FselError(f"There is no {what} {name!r}. {remedy}", field)


def listed(names: Iterable[object], most: int = 5) -> str:
    """Names for a message, cut short when there are many."""
    shown = [repr(str(name)) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def explain(error: BaseException) -> str:
    """Any failure on one line."""
    if isinstance(error, FselError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The memory ran out. Use fewer rows or columns."
    return " ".join(f"Unexpected {type(error).__name__}: {error}".split())
