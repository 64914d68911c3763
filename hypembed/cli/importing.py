"""The `import` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hypembed.cli.options import JsonOption
from hypembed.cli.output import print_facts
from hypembed.cli.writing import Output


def import_(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="word2vec text, or a .tsv or .csv as export writes one."),
    ],
    space: Annotated[
        str,
        Option(
            help="The space that the vectors were trained in, such as H10 for a gensim "
            "PoincareModel of size 10. With +pop, the last column is the popularity."
        ),
    ],
    out: Annotated[Path, Option(help="Where to save the model."), Output.MODEL],
    format: Annotated[str | None, Option(help="word2vec, tsv or csv, whatever the suffix.")] = None,
    directed: Annotated[
        bool, Option("--directed", help="With +pop: only a tail's popularity counts.")
    ] = False,
    squared: Annotated[
        bool, Option("--squared", help="With +pop: popularity is taken off the squared distance.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a model of another program's vectors, to score and draw."""
    from hypembed.storage.importing import import_vectors
    from hypembed.storage.saving import save

    model = import_vectors(file, space, format=format, directed=directed, squared=squared)
    save(model, out)
    score = {} if model.popular is None else {"score": model.popular.describe(model.space)}
    print_facts({"nodes": len(model), "space": str(model.space), **score, "out": str(out)}, as_json)
