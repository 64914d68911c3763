"""Opening a table of links that `predict` may have written, and a spreadsheet saved again."""

from hypembed.readers.tables.text import Table

_OWN_TITLES = {"head", "tail", "score"}
_CHARACTERS_SEARCHED = 2_000


def table_of_links(name: str, text: str) -> Table:
    """Its header shows the separator, where labels and reasons that hold others would mislead."""
    for line in text[:_CHARACTERS_SEARCHED].lower().split("\n"):
        for separator in ",;\t":
            if {title.strip(' "') for title in line.split(separator)} >= _OWN_TITLES:
                return Table(name, text, separator, comments="none")
    return Table(name, text)
