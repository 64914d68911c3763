"""Opening a table of links that `predict` may have written, and a spreadsheet saved again."""

import re

from hypembed.readers.tables.text import Table

_OWN_HEADER = re.compile(r'^"?head"?([,;\t])"?tail"?\1"?score\b', re.MULTILINE | re.IGNORECASE)
_CHARACTERS_SEARCHED = 2_000


def table_of_links(name: str, text: str) -> Table:
    """Its header shows the separator, where labels and reasons that hold others would mislead."""
    header = _OWN_HEADER.search(text[:_CHARACTERS_SEARCHED])
    return Table(name, text, header[1], comments="none") if header else Table(name, text)
