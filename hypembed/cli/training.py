"""What the commands that train share: their options, Ctrl-C, and saving the model."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from hypembed.cli.options import SeedOption, ThreadsOption
from hypembed.cli.output import note
from hypembed.cli.writing import Output
from hypembed.support.errors import InputError
from hypembed.support.machine import interrupts_held
from hypembed.support.transactions import written_at_once

if TYPE_CHECKING:
    from hypembed.models.embedding import Embedding
    from hypembed.models.scorer import Scorer

_INTERRUPTED = 130


@dataclass(frozen=True)
class TrainingFlags:
    epochs: Annotated[
        int | None,
        Option(
            help="How long to train. An epoch draws one positive pair for each edge, or two if "
            "the graph is undirected. A network's epoch is one step."
        ),
    ] = None
    rate: Annotated[
        float | None, Option(help="The peak learning rate. The default suits the problem.")
    ] = None
    popularity_rate: Annotated[
        float | None, Option(help="The learning rate of popularity, in a space with +pop.")
    ] = None
    pull: Annotated[
        float | None,
        Option(help="A pull towards the origin at each positive, as a share of the rate."),
    ] = None
    seed: SeedOption = 0
    threads: ThreadsOption = None
    engine: Annotated[
        str | None, Option(help="compiled (the default on the CPU), torch (any device) or cuda.")
    ] = None
    device: Annotated[str | None, Option(help="cpu, or a torch device such as cuda.")] = None
    optimizer: Annotated[str | None, Option(help="sgd, or adam on the torch engine.")] = None
    batch_size: Annotated[
        int | None, Option(help="The tuples in each step of the torch or cuda engine.")
    ] = None
    learn_curvature: Annotated[
        bool | None,
        Option(
            "--learn-curvature/--keep-curvature",
            help="Also learn each curved factor's curvature: the default on a distance matrix.",
        ),
    ] = None
    checkpoint: Annotated[
        Path | None,
        Option(help="A file that keeps the run's state. If it exists, the run goes on from it."),
        Output.CHECKPOINT,
    ] = None
    checkpoint_seconds: Annotated[
        float | None, Option(help="The seconds between checkpoints: 60 by default.")
    ] = None

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """On Ctrl-C, say what is left of the run."""
        if self._has_checkpoint:
            note(f"found the checkpoint {self.checkpoint}")
        try:
            yield
        except KeyboardInterrupt:
            if self._has_checkpoint:
                note(f"interrupted: run the same command again to resume from {self.checkpoint}")
            elif self.checkpoint is None:
                note("interrupted, with nothing saved: --checkpoint FILE lets a run resume")
            else:
                note("interrupted before training began")
            raise Exit(_INTERRUPTED) from None

    @property
    def _has_checkpoint(self) -> bool:
        return self.checkpoint is not None and self.checkpoint.exists()


def save_model(model: "Scorer", out: Path | None) -> None:
    """Save a model that took long to make, before anything else can fail."""
    from hypembed.storage.saving import save

    if out is None:
        note("the model was not saved: name a file with --out to keep it")
        return
    with interrupts_held():
        try:
            with written_at_once():
                save(model, out)
        except InputError as error:
            if (spare := _save_in_temporary_folder(model, out.name)) is None:
                raise
            raise InputError(f"{error}. The model is in {spare}: move it from there") from None


def _save_in_temporary_folder(model: "Scorer", name: str) -> Path | None:
    from hypembed.storage.saving import save

    with suppress(InputError, OSError), ExitStack() as on_failure:
        folder = Path(tempfile.mkdtemp(prefix="hypembed-"))
        on_failure.callback(folder.rmdir)
        with written_at_once():
            save(model, folder / name)
        on_failure.pop_all()
        return folder / name
    return None


def run_facts(model: "Embedding") -> dict[str, Any]:
    if (network := model.record.network) is None:
        run = {key: model.settings[key] for key in ("engine", "epochs", "positives", "seconds")}
    else:
        run = {
            "network": network["name"],
            "epochs": network["steps"],
            "seconds": network["seconds"],
        }
    return {
        "space": str(model.space),
        **run,
        "final_loss": float(model.losses[-1]) if len(model.losses) else None,
    }
