"""The words in a snippet of HTML, as IIIF and Commons give authors and credits."""

from html.parser import HTMLParser

from deeptag.core.fields import composed

_LONGEST = 4000


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("br", "p", "div", "li", "td", "th", "dd"):
            self.pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)


def tidied(text: str) -> str:
    """Short enough, and clean enough, for an image's metadata."""
    return composed(" ".join(text[:_LONGEST].replace("\x00", "").split()))


def words_in(html: str) -> str:
    parser = _Words()
    parser.feed(html[: 10 * _LONGEST].replace("<![", "&lt;!["))
    parser.close()
    return tidied("".join(parser.pieces))
