"""Run the manual's examples at full size, and compare what they print with what the pages show.

    python -m tools.examples [--rewrite] [PAGE ...]

A page's examples run in order in one empty folder: its Python blocks in one namespace, and those
lines of its shell blocks that start with one of `PROGRAMS`. A block that follows
`<!-- not run: REASON -->` is left out. A `text` block right after an example shows its output.
"""

import argparse
import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hypembed import cli
from tools.outputs import rewritten, shows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PROGRAMS = ("hypembed ", "printf ", "gzip ")
BLOCK = re.compile(r"(<!-- not run: .+? -->\n)?^```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
OUTPUT = re.compile(r"\s*^```text\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    """A Python block as one step, or a shell block's commands, and any output shown after it."""

    language: str
    steps: list[str]
    shown: str | None
    shown_at: int | None


def examples(page: Path) -> Iterator[Example]:
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        excuse, language, code = block.groups()
        lines = code.replace("\\\n", "").splitlines()
        commands = [line for line in lines if line.startswith(PROGRAMS)]
        steps = {"python": [code], "sh": commands}.get(language)
        if steps and not excuse:
            output = OUTPUT.match(text, block.end())
            yield Example(language, steps, output and output[1], output and output.start(1))


def run_command(line: str) -> None:
    if line.startswith("hypembed ") and not re.search("[|<>]", line):
        try:
            cli.main(shlex.split(line, comments=True)[1:])
        except SystemExit as ending:
            status = ending.code
    else:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        shell = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(shell, stdout=subprocess.PIPE, env={**os.environ, "PATH": path})
        print(done.stdout.decode(), end="")
        status = done.returncode
    if status:
        raise RuntimeError(f"exit status {status} from: {line}")


def run_page(page: Path) -> list[tuple[Example, str]]:
    """Each example, with what it printed to standard output."""
    namespace, printed = {"__name__": "__main__"}, []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for example in list(examples(page)):
            with contextlib.redirect_stdout(io.StringIO()) as output:
                for step in example.steps:
                    if example.language == "python":
                        exec(compile(step, page.name, "exec"), namespace)
                    else:
                        run_command(step)
            printed.append((example, output.getvalue()))
    return printed


def check_page(page: Path, *, rewrite: bool = False) -> bool:
    """Print the outputs that are wrong, and say whether the page is now free of them."""
    wrong = [
        (example, output)
        for example, output in run_page(page.resolve())
        if example.shown and not shows(example.shown, output)
    ]
    for example, output in wrong:
        print(f"{page} shows\n{example.shown}\nbut the example prints\n{output}")
    if rewrite and wrong:
        text = page.read_text(encoding="utf-8")
        for example, output in reversed(wrong):
            before, after = text[: example.shown_at], text[example.shown_at :]
            text = before + after.replace(example.shown, rewritten(example.shown, output), 1)
        page.write_text(text, encoding="utf-8")
    return rewrite or not wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pages", nargs="*", type=Path, default=PAGES)
    parser.add_argument("--rewrite", action="store_true", help="put the true outputs in the pages")
    arguments = parser.parse_args()
    verdicts = []
    for page in arguments.pages:
        if any(example.shown for example in examples(page)):
            print(f"running {page}", flush=True)
            verdicts.append(check_page(page, rewrite=arguments.rewrite))
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
