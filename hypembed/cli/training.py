"""What the commands that train share: their options, and losing none of their work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from hypembed.cli.options import SeedOption, ThreadsOption
from hypembed.cli.output import note
from hypembed.support.files import PathLike, check_outputs

if TYPE_CHECKING:
    from hypembed.models.embedding import Embedding

_INTERRUPTED = 130


@dataclass(frozen=True)
class Training:
    epochs: Annotated[
        int | None, Option(help="Each is as many positives as there are ordered edges.")
    ] = None
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None
    seed: SeedOption = 0
    threads: ThreadsOption = None
    engine: Annotated[
        str | None, Option(help="compiled (the default on the CPU), torch (any device) or cuda.")
    ] = None
    device: Annotated[str | None, Option(help="cpu, or a torch device such as cuda.")] = None
    optimizer: Annotated[str | None, Option(help="sgd, or adam on the torch engine.")] = None
    batch_size: Annotated[int | None, Option(help="Tuples a step, on torch or cuda.")] = None
    learn_curvature: Annotated[
        bool, Option("--learn-curvature", help="Also learn each curved factor's curvature.")
    ] = False
    checkpoint: Annotated[
        Path | None,
        Option(help="A file that keeps the run's state. If it exists, the run goes on from it."),
    ] = None
    checkpoint_seconds: Annotated[
        float | None, Option(help="How often the checkpoint is written: every 60 seconds.")
    ] = None

    def check_paths(self, out: Path | None, inputs: Iterable[PathLike | None]) -> None:
        from hypembed.storage.saving import check_model_path

        check_outputs(filter(None, [out, self.checkpoint]), inputs=inputs)
        check_model_path(out)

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


def keep(model: "Embedding", out: Path | None) -> None:
    from hypembed.storage.saving import save_or_rescue
    from hypembed.support.interrupts import interrupts_held

    if out is None:
        note("the model was not saved: name a file with --out to keep it")
        return
    with interrupts_held():
        save_or_rescue(model, out)


def run_facts(model: "Embedding") -> dict[str, Any]:
    return {
        "space": str(model.space),
        **{key: model.settings[key] for key in ("engine", "epochs", "positives", "seconds")},
        "final_loss": float(model.losses[-1]) if len(model.losses) else None,
    }
