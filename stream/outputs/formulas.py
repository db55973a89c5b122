"""Keeps a spreadsheet from running a cell of CSV or TSV as a formula."""

import re

_FORMULA = re.compile(
    r"""[\s"]*(?:               # A spreadsheet may drop these before it looks.
        =
      | [+-](?![\d.,]*$)        # Excel takes a sign for the start of a formula, unless a number is all there is.
      | @(?:\s*+[\w.]*\s*\(     # It takes @ for one too, but can run nothing without a function's call
         | .*?[^\W\d][\d.]{0,8}\(
         | [^|]*\|[^!]*!)       # or a DDE link, as in cmd|'...'!A0. So a plain reply stays as it is.
    )""",
    re.VERBOSE | re.DOTALL,
)


def as_text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
