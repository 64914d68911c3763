"""What is minimised, on whatever graph and by whatever learner: a loss under a law."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypedDict, get_args

from hypembed.problem.laws import ForgottenLaw, Law, LawLike, LawName
from hypembed.problem.losses import LOSSES, ForgottenLoss, Loss, LossLike, make_loss
from hypembed.support.errors import check_count
from hypembed.support.options import without_none

# Bounds speak of samples far larger than any that could be drawn.
_MOST_SAMPLES = int(1e300)
_LOSS_OPTIONS = ("threshold", "margin", "squared")


class ObjectiveOptions(TypedDict, total=False):
    """These are documented by `Problem`. None takes the default."""

    loss: LossLike | None
    threshold: float | None
    margin: float | None
    squared: bool | None
    law: LawLike | None
    noise: float | None
    power: float | None
    negatives: int | None


@dataclass(frozen=True)
class Objective:
    """A loss, a law, and the size of the sample if it is fixed."""

    loss: Loss
    law: Law
    samples: int | None = None
    samples_supplied: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any], *, has_distance: bool = True) -> Self:
        """From a problem's options, or from a model's settings, which have the same keys."""
        own = {key: options.get(key) for key in _LOSS_OPTIONS}
        loss = make_loss(options.get("loss") or "softmax", has_distance=has_distance, **own)
        law = loss.law(*(options.get(key) for key in ("law", "negatives", "noise", "power")))
        objective = cls(loss, law, samples_supplied=bool(options.get("samples_supplied")))
        return objective.with_samples(options.get("samples"))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        if (name := settings.get("law")) not in (None, *get_args(LawName)):
            law = ForgottenLaw(settings["negatives"], settings["noise"], settings["power"])
            settings = {**settings, "law": law.named(str(name))}
        if str(settings["loss"]) in LOSSES:
            return cls.of(settings)
        recorded = {key: settings[key] for key in ("loss", *_LOSS_OPTIONS) if key in settings}
        loss = ForgottenLoss(recorded=recorded, squared=bool(settings.get("squared")))
        return cls.of({**settings, **dict.fromkeys(_LOSS_OPTIONS), "loss": loss})

    def settings(self) -> dict[str, Any]:
        sample = {"samples": self.samples, "samples_supplied": self.samples_supplied}
        return self.loss.settings() | self.law.settings() | sample

    def with_samples(self, samples: float | None) -> Self:
        count = None if samples is None else check_count("samples", samples, most=_MOST_SAMPLES)
        return replace(self, samples=count)

    def without_code(self) -> Self:
        """What a model can keep of it."""
        if type(self.loss) in LOSSES.values():
            return self
        forgotten = ForgottenLoss(recorded=self.loss.settings(), squared=self.loss.squared)
        return replace(self, loss=forgotten)

    def changed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """The options of this loss and law after `changes`, less those that no longer apply."""
        given = without_none(changes)
        loss = given.get("loss", self.loss)
        kind = LOSSES.get(loss.lower()) if isinstance(loss, str) else None
        takes = {field.name for field in fields(kind)} if kind else {"squared"}
        kept = {key: value for key, value in vars(self.loss).items() if key in takes}
        kept["loss"] = loss
        if not isinstance(given.get("law"), Law):
            kept["negatives"] = self.law.negatives
        if given.get("law", self.law.name) == self.law.name:
            kept |= self.law.settings()
            if self.law.name not in get_args(LawName):
                kept["law"] = self.law
        return kept | given
