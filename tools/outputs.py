"""Whether a page's excerpt agrees with what an example printed.

An excerpt may start and end anywhere, and a line `...` stands for lines left out. Spacing, line
breaks and the rules of tables are free. Words and whole numbers must be the same. A decimal may be
off by 2%, or by one in its last digit, since processors round differently.
"""

import math
import re
from decimal import Decimal
from difflib import SequenceMatcher

TOLERANCE = 0.02
GAP = re.compile(r"^ *\.\.\.\n", re.MULTILINE)
DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")
TOKEN = re.compile(rf"{DECIMAL.pattern}|-?\d+(?:,\d\d\d)*|\w+|[^\s─]")


def agree(shown: str, printed: str) -> bool:
    if not (DECIMAL.fullmatch(shown) and DECIMAL.fullmatch(printed)):
        return shown == printed
    last_digit = 10.0 ** Decimal(shown).as_tuple().exponent
    return math.isclose(float(shown), float(printed), rel_tol=TOLERANCE, abs_tol=1.5 * last_digit)


def shows(excerpt: str, output: str) -> bool:
    rest = TOKEN.findall(output)
    for passage in map(TOKEN.findall, GAP.split(excerpt)):
        for start in range(len(rest) - len(passage) + 1):
            if all(map(agree, passage, rest[start:])):
                rest = rest[start + len(passage) :]
                break
        else:
            return False
    return True


def nearest(line: str, lines: list[str]) -> int:
    return max(range(len(lines)), key=lambda at: SequenceMatcher(None, line, lines[at]).ratio())


def rewritten(excerpt: str, output: str) -> str:
    """The excerpt's passages as they are now, each found by its first and last lines."""
    rest, passages = output.splitlines(keepends=True), []
    for passage in GAP.split(excerpt):
        lines, length = passage.splitlines(keepends=True), 0
        if lines and rest:
            rest = rest[nearest(lines[0], rest) :]
            length = nearest(lines[-1], rest) + 1
        passages.append("".join(rest[:length]))
        rest = rest[length:]
    return "...\n".join(passages)
