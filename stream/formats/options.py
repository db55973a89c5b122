"""What a user may say about their input."""

import codecs
from dataclasses import dataclass
from typing import Annotated, Literal

from state.settings import Setting


def _encoding(name: str) -> str:
    try:
        b"text".decode(name, "ignore")
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding: try utf-8, utf-16, cp1252 or latin-1") from None
    return codecs.lookup(name).name.removesuffix("-sig")


@dataclass(frozen=True)
class ReadOptions:
    format: Annotated[Literal["auto", "text", "json", "csv", "norm"], Setting("Of the input.")] = "auto"
    text_field: Annotated[
        str | None, Setting("The column, or the dotted JSON path, that holds the text.", metavar="NAME")
    ] = None
    time_field: Annotated[str | None, Setting("The one that holds the time.", metavar="NAME")] = None
    encoding: Annotated[str, Setting("Of the input.", metavar="NAME", parse=_encoding)] = "utf-8"
    lang: Annotated[
        str | None, Setting("Pass over posts tagged with other languages than these, as in en,es.", metavar="CODES")
    ] = None
    schema_registry: Annotated[
        str | None, Setting("For Kafka values in Avro: http://HOST:PORT or https://KEY:SECRET@HOST.", metavar="URL")
    ] = None

    def wants(self, languages: object) -> bool:
        """Whether a post with this language tag, or list of tags, is to be read. One with no tag is."""
        if not self.lang or not languages:
            return True
        wanted = self.lang.lower().replace(" ", "").split(",")
        tags = languages if isinstance(languages, list) else [languages]
        return any(str(tag).lower().replace("_", "-").partition("-")[0] in wanted for tag in tags)


# In order of preference. Names are compared by `plain_name`.
TEXT_NAMES = ("fulltext", "text", "tweettext", "tweet", "rawcontent", "content", "body", "posttext", "message", "post")
TIME_NAMES = (
    *("createdat", "createdutc", "dateunixtime", "timestamp", "timestampms", "time", "datetime", "date"),
    *("tweetcreated", "created"),
)
AUTHOR_NAMES = (
    *("authorid", "userid", "fromid", "author", "user", "account", "username", "screenname", "userscreenname"),
    *("authorname", "handle", "sender", "from"),
)
LANGUAGE_NAMES = ("lang", "language", "langs")


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
