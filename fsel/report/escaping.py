"""Users' text stays text. A column called `![x](url)` would otherwise make the browser fetch that address."""

import re
from collections.abc import Mapping
from html import escape

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit makes links, emoji and arrows of these even when they are escaped. An invisible joiner breaks them up.
_REWRITTEN = re.compile(r"(?i)(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)|(?<=[-<>~])(?=[-=>])")


def markdown(text: object) -> str:
    """For Streamlit's messages, captions and labels."""
    line = _REWRITTEN.sub("\u2060", " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\g<0>", line)


def html(text: object) -> str:
    """For the content of an element, or a quoted attribute."""
    return escape(str(text))


def plotly(text: object, most: int | None = None) -> str:
    """For titles, ticks, legends and hover labels, cut to `most` characters. Plotly reads tags, LaTeX and `%{x}`."""
    return escape(shortened(str(text), most), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def shortened(text: str, most: int | None) -> str:
    return text if most is None or len(text) <= most else text[: most - 1] + "…"


def typed(value: object) -> str:
    """A setting's value as the user would type it."""
    if isinstance(value, Mapping):
        value = [f"{name}={typed(part)}" for name, part in value.items()]
    if isinstance(value, list | tuple):
        return ",".join(map(typed, value))
    return "" if value is None else str(value).removesuffix(".0" * isinstance(value, float))
