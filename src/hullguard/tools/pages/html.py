"""HTML in which text stays text: a plain string is always escaped."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import cv2

from hullguard.core.arrays import Picture


class Html(str):
    """Markup that is safe to include as it is."""


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Html:
    """`class_="x"` gives class, and `stroke_width` gives stroke-width."""
    parts = [part for child in children for part in ([child] if isinstance(child, str) else child)]
    inner = "".join(part if isinstance(part, Html) else escape(part) for part in parts)
    pairs = "".join(f' {key.strip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{pairs}>" if name in ("img", "meta", "link") else f"<{name}{pairs}>{inner}</{name}>")


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> Html:
    def line(cells: Sequence[str], kind: str) -> Html:
        return tag(
            "tr", (tag(kind, cell, class_="text" if n < text_columns else "number") for n, cell in enumerate(cells))
        )

    return tag("div", tag("table", line(rows[0], "th"), (line(row, "td") for row in rows[1:])), class_="scroll")


def data_address(picture: Picture, kind: str = "png") -> str:
    data = base64.b64encode(cv2.imencode(f".{kind}", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()).decode()
    return f"data:image/{kind};base64,{data}"


def image(picture: Picture, description: str, kind: str = "png") -> Html:
    return tag("img", src=data_address(picture, kind), alt=description, class_=kind)


def figure(content: Html, caption: str) -> Html:
    return tag("figure", content, tag("figcaption", caption))


def legend(entries: Iterable[tuple[str, str]]) -> Html:
    """From (label, CSS colour)."""
    return tag(
        "p", (tag("span", tag("i", style=f"background:{colour}"), label) for label, colour in entries), class_="legend"
    )


def page(title: str, *body: str | Iterable[str]) -> bytes:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", Html(Path(__file__).with_name("page.css").read_text())),
    )
    return f"<!doctype html>{tag('html', head, tag('body', tag('h1', title), *body), lang='en')}".encode(
        errors="replace"
    )
