"""Writing names to a .csv so that a spreadsheet keeps them as text."""

import re

_FORMULA = r"[=+\-@'].*"
# A whole number of up to 11 digits is shown as it was written.
_NUMBER_OR_TIME = r"(?!(0|[1-9]\d{0,10})$)\s*\.?\d[\d\s.,:/%e+-]*"
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?)"
)
# Gene names such as SEPT2 and MARCH1 are the known victims.
_DATE = rf"{_MONTH}[ /-]?\d{{1,4}}|\d{{1,2}}[ /-]?{_MONTH}([ /-]?\d{{2,4}})?"
_NOT_KEPT_AS_TEXT = re.compile(
    rf"\s*{_FORMULA}|{_NUMBER_OR_TIME}|{_DATE}|true|false", re.DOTALL | re.IGNORECASE
)


def kept_as_text(name: str) -> str:
    """The name, after an apostrophe if a spreadsheet would run it or rewrite it."""
    return f"'{name}" if _NOT_KEPT_AS_TEXT.fullmatch(name) else name


def name_in_cell(cell: str) -> str:
    """Undo `kept_as_text`."""
    return cell[1:] if kept_as_text(cell[1:]) == cell else cell
