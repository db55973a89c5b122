"""What a user may say about their input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    format: str = "auto"
    text_field: str | None = None
    time_field: str | None = None
    encoding: str = "utf-8"
    lang: str | None = None

    def wants(self, languages: object) -> bool:
        """Whether a post with this language tag, or list of tags, is to be read. One with no tag is."""
        if not self.lang or not languages:
            return True
        wanted = self.lang.lower().replace(" ", "").split(",")
        tags = languages if isinstance(languages, list) else [languages]
        return any(str(tag).lower().replace("_", "-").partition("-")[0] in wanted for tag in tags)


# In order of preference. Names are compared by `plain_name`.
TEXT_NAMES = ("fulltext", "text", "tweettext", "tweet", "rawcontent", "content", "body", "posttext", "message", "post")
TIME_NAMES = ("createdat", "createdutc", "timestamp", "time", "datetime", "date", "tweetcreated", "created")
AUTHOR_NAMES = (
    *("authorid", "userid", "fromid", "author", "user", "account", "username", "screenname", "userscreenname"),
    *("authorname", "handle", "sender", "from"),
)
LANGUAGE_NAMES = ("lang", "language", "langs")


def plain_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
