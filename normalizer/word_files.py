"""Reads users' small files: lists of words, and pinned replacements."""

import re
from pathlib import Path

from state.errors import TmrwError


def read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TmrwError(f"{path} is not UTF-8 text: save it as UTF-8")
    return text.split("\n")


def _entries(path: Path) -> list[str]:
    return [line.strip() for line in read_lines(path) if line.strip(" \t,;") and not line.startswith("# ")]


def read_words(path: Path) -> list[str]:
    """One a line, or separated by commas, semicolons or spaces. A line that starts with "# " is a comment."""
    return [word for line in _entries(path) for word in re.findall(r'[^\s,;"]+', line)]


def read_pins(path: Path) -> dict[str, str]:
    """A word and its replacement on each line. Further columns, as in an exported lexicon, are ignored."""
    pins = {}
    for line in _entries(path):
        cells = re.split(r"\t|=>|->|[,;=]", line) if re.search(r"[\t,;=>]", line) else line.split(maxsplit=1)
        word, form = [*(cell.strip(' "') for cell in cells), ""][:2]
        if not word or not form or " " in word:
            raise TmrwError(f"{path}: {line!r} is not one word and its replacement: put a tab between them")
        pins[word] = form
    return pins
