"""URLs that may hold a password. However one is mistyped, no message repeats the password."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from state.errors import TmrwError

_HOST = r"(?:(?:\[[0-9a-fA-F:.]+(?:%\w+)?\]|[\w.-]+)(?::\d{1,5})?|:\d{1,5})"
# The login is the shortest that leaves a well-formed rest, so a password may hold any of / ? # @ as it is.
_URL = re.compile(
    rf"(?P<scheme>[A-Za-z+]+)://(?:(?P<login>.*?)@)??(?P<hosts>(?:{_HOST}(?:,{_HOST})*)?)"
    r"(?P<path>/[^@?#]*)?(?:\?(?P<query>(?:\w+=[^&#]*&?)*))?"
)
_MEANT_AS_URL = re.compile(
    r"""[\s"']*(?:(?:rediss?(?:\+sentinel)?|kafka|wss?)(?:[:;]|//)|[^/@]*:.*@[\w.\[\]:-]+:\d+(?:[/?,].*)?$)""", re.I
)
# The placeholders in the messages that show how to write a URL stay as they are.
_PASSWORD = re.compile(r"(?<![^\s(])([^\s:(]*:/{0,2}[^\s:]*:|[^\s:(]*:(?!/))(?!PASSWORD@|SECRET@)\S+@")
_SECRET_OPTION = re.compile(r"(?i)((?:password|token|secret)=)[^\s&]+")


@dataclass(frozen=True)
class Url:
    scheme: str
    hosts: str  # With commas between them.
    path: str
    user: str = field(repr=False)
    password: str = field(repr=False)
    options: dict[str, str] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Url:
        """Raises ValueError."""
        match = _URL.fullmatch(text.strip())
        if not match or any(int(port) > 65535 for port in re.findall(r":(\d+)(?:,|$)", match["hosts"])):
            raise ValueError("the URL is malformed")
        user, _, password = map(unquote, (match["login"] or "").partition(":"))
        options = dict(parse_qsl(match["query"] or ""))
        return cls(match["scheme"].lower(), match["hosts"], match["path"] or "", user, password, options)

    def addresses(self, usual_port: int) -> list[tuple[str, int]]:
        parts = (re.split(r":(?=\d+$)", host) for host in self.hosts.split(","))
        return [(host.strip("[]") or "localhost", int(port[0]) if port else usual_port) for host, *port in parts]


def scheme_of(name: str) -> str | None:
    """In lower case, or None for a path. A mistyped URL is refused, or it would become the name of a file."""
    if match := re.match(r"([A-Za-z][\w+.-]*)://", name):
        return match[1].lower()
    if ("://" in name or _MEANT_AS_URL.match(name)) and not os.path.exists(name):
        raise TmrwError("that URL is malformed: it must begin with its scheme and two slashes, as in redis://HOST:PORT")
    return None


def without_secrets(message: str) -> str:
    """For a message that quotes what was typed, such as a URL given where a file was expected."""
    return _SECRET_OPTION.sub(r"\1***", _PASSWORD.sub(r"\1***@", message))
