"""URLs that the server is asked to call."""

from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, StringConstraints

from deeptag.core.sources import base_name

URL_LENGTH = 8_192


def web_url(text: str) -> str:
    """Only its form is checked here. Where it leads is checked each time a connection is made."""
    url = text.strip()
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("it is not an http or https URL")
    if "@" in parts.netloc:
        raise ValueError("a URL with a name or password is refused, since it would be stored and shown")
    if len(url) > URL_LENGTH or any(character < " " for character in url):
        raise ValueError(f"a URL has at most {URL_LENGTH:,} characters, and no control character")
    return url


def filename_in(url: str) -> str:
    path = url.partition("#")[0].partition("?")[0]
    return base_name(unquote(path.rstrip("/")))


WebUrl = Annotated[str, StringConstraints(max_length=URL_LENGTH), AfterValidator(web_url)]
