"""Which column is the target."""

from collections.abc import Sequence

from fsel.errors import FselError


class AmbiguousTarget(FselError):
    """The target cannot be guessed. `candidates` are the columns that could be it, the likeliest first."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message, "target")
        self.candidates = tuple(candidates)
