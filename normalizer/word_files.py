"""Reads users' small files: lists of words or phrases, and pinned replacements."""

import csv
import re
from pathlib import Path

from state.errors import TmrwError

_MAX_PHRASE_WORDS = 10
_ARROWS = ("=>", "->")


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


def read_phrases(path: Path) -> list[str]:
    """Words or phrases: one a line, or separated by commas, semicolons or tabs. Quotes keep a comma in a phrase."""
    cells = (cell for line in _entries(path) for cell in re.findall(r' *"[^"]*"|[^\t,;]+', line))
    phrases = [phrase for cell in cells if (phrase := cell.strip(' "'))]
    for phrase in phrases:
        if len(phrase.split()) > _MAX_PHRASE_WORDS:
            raise TmrwError(f"{path}: {phrase[:40]!r}... is too long for a phrase: put each entry on its own line")
    return phrases


def read_pins(path: Path) -> dict[str, str]:
    """A word or phrase and its replacement on each line. Further columns, as in an exported lexicon, are ignored."""
    pins = {}
    for line in _entries(path):
        word, form = [*(cell.strip(' "') for cell in _pin_cells(line)), "", ""][:2]
        if not word or not form:
            raise TmrwError(f"{path}: {line[:100]!r} is not a word and its replacement: put a tab between them")
        pins[word] = form
    return pins


def _pin_cells(line: str) -> list[str]:
    """The plainest separator on the line divides it, so that the others may be part of either side."""
    if "\t" in line:
        return [cell.replace('""', '"') for cell in line.split("\t")]
    for arrow in _ARROWS:
        if arrow in line:
            return line.split(arrow, 1)
    unquoted = re.sub(r'"[^"]*"', "_", line)
    separator = re.search(r"[,;=]", unquoted)
    if not separator:
        return _cells(line, " ") if line.startswith('"') else line.split(maxsplit=1)
    if re.match(r"[^,;=]+ [^,;=]+, ", unquoted):
        return []  # In "nty no, thank you", either the space or the comma could be meant.
    if '"' in line:
        return _cells(line, separator[0])
    word, rest = line.split(separator[0], 1)
    # A comma with a space after it is punctuation, and one without begins another column.
    return [word, re.split(rf"{separator[0]}(?! )", rest)[0]]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
