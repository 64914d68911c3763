"""The learner that trains a network in one space."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from hypembed.geometry import Radius, Space, SpaceLike
from hypembed.geometry.notation import popularity_suffix, split_notation
from hypembed.learners.networks.design import KINDS, OWN_KIND, Design, ModuleFactory, Recipe
from hypembed.learners.networks.features import FeatureMap
from hypembed.learners.networks.model import NetworkEmbedding
from hypembed.models.data import TrainingData
from hypembed.models.learner import Learner, Tuned
from hypembed.models.scorer import Scorer
from hypembed.support.errors import (
    InputError,
    check_choice,
    check_count,
    check_fraction,
    check_positive,
)
from hypembed.support.options import without_none

FOR_LINKS = Recipe(rate=0.01, dropout=0.0, decay=0.0001, steps=200)
FOR_CLASSES = Recipe(rate=0.01, dropout=0.4, decay=0.001, steps=100)

# One step of tuning adds this much dropout, and multiplies each other setting by this much.
_DROPOUT_STEP = 0.2
_RATE_STEP = 2.0
_DECAY_STEP = 5.0
_SCALE_STEP = 2.0
_MOST_DROPOUT = 0.9
_LEAST_EDGES = 2


@dataclass(frozen=True)
class NetworkLearner(Learner):
    """A network that maps features into a space. `of` and `from_module` make one.

    Tuning moves the settings that are None, and any curvature that the notation leaves open.

    Attributes:
        design: The kind, and the space with the curvature from which training starts.
        name: Its label.
        steps: How long it trains. None takes the data's budget, and stops by their validation.
        shared: Holds the map of the features for several runs on the same data.
    """

    design: Design
    name: str
    rate: float | None = None
    dropout: float | None = None
    decay: float | None = None
    steps: int | None = None
    shared: list[FeatureMap] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.rate is not None:
            check_positive("rate", self.rate)
        if self.dropout is not None:
            check_fraction("dropout", self.dropout, allow_zero=True)
        if self.decay is not None:
            check_fraction("decay", self.decay, allow_zero=True)
        if self.steps is not None:
            check_count("steps", self.steps)

    @classmethod
    def of(
        cls,
        notation: str,
        radius: Radius | None = None,
        *,
        rate: float | None = None,
        dropout: float | None = None,
        decay: float | None = None,
        steps: int | None = None,
    ) -> Self:
        """The network that notation such as "gcn/H16" names. A setting that is given is fixed."""
        kind, _, written = (part.strip() for part in notation.partition("/"))
        kind = check_choice("the kind of network", kind.lower(), KINDS)
        space, label, is_open = _parsed(written, radius)
        design = Design(kind, space, is_open, kind != "mlp")
        return cls(design, f"{kind}/{label}", rate, dropout, decay, steps)

    @classmethod
    def from_module(
        cls,
        label: str,
        factory: ModuleFactory,
        space: SpaceLike,
        *,
        uses_edges: bool = True,
        **settings: Any,
    ) -> Self:
        """Your own torch module, with the inputs, the training and the tuning of the others.

        Args:
            label: Its name in results, before the space's.
            factory: `factory(inputs, outputs)` makes a module whose `forward(features, edge_index)`
                gives `outputs` numbers a node: a tangent vector at the origin, then any popularity.
            space: The space into which those vectors lead.
            uses_edges: False says that it ignores edges. It then gets none, and no degrees.
            settings: As for `of`. Dropout falls on its inputs.
        """
        if not isinstance(label, str) or not label.strip() or not callable(factory):
            raise InputError("from_module takes a label, a function that makes a module, a space")
        if hasattr(factory, "state_dict") and not isinstance(factory, type):
            raise InputError("each run needs a fresh module: give its class, or what makes one")
        target, written, is_open = _parsed(space, None)
        design = Design(OWN_KIND, target, is_open, uses_edges, factory)
        return cls(design, f"{label}/{written}", **settings)

    @property
    def label(self) -> str:
        return self.name

    @property
    def kind(self) -> str:
        """It is "mlp", "gcn", "hgcn", or "own" for a module of the user's."""
        return self.design.kind

    @property
    def title(self) -> str:
        return f"{KINDS.get(self.kind, 'your own network')}, {self.space.title}"

    @property
    def space(self) -> Space:
        return self.design.space

    @property
    def fits_loss(self) -> bool:
        return False

    @property
    def uses_edges(self) -> bool:
        return self.design.uses_edges

    @property
    def uses_features(self) -> bool:
        return True

    def refusal(self, data: TrainingData) -> str | None:
        attributes = data.graph.attributes
        if attributes.features is None:
            return "a network needs the nodes' features: give `features`"
        if data.goal == "classes":
            shown = attributes.classes is not None and (attributes.classes >= 0).any()
            return None if shown else "no node has a class to learn from: give `labels`"
        if data.goal not in ("links", "future", "parents") or data.options.get("samples"):
            return 'a network predicts classes or missing links: try `protocol="links"`'
        if data.candidates.edges.edge_count < _LEAST_EDGES:
            return f"it takes at least {_LEAST_EDGES} edges to hide one and learn from the rest"
        return None

    def learn(self, data: TrainingData) -> NetworkEmbedding:
        from hypembed.learners.networks.training import train

        if (refusal := self.refusal(data)) is not None:
            raise InputError(f"{self.label} cannot learn from this graph: {refusal}")
        maps = [] if self.shared is None else self.shared
        if not maps:
            maps.append(FeatureMap.fitted(data.graph.attributes.features))
        if self.steps is not None:
            data = replace(data, validate=None)
        model = train(self.design, self._recipe(data), maps[0], data)
        model.rerecord(replace(model.record, network={"name": self.name, **_run_of(model)}))
        model.learner = self.settled(model)
        return model

    def _recipe(self, data: TrainingData) -> Recipe:
        default = FOR_CLASSES if data.goal == "classes" else FOR_LINKS
        fixed = {"rate": self.rate, "dropout": self.dropout, "decay": self.decay}
        steps = data.share * (self.steps or data.steps or default.steps)
        return default._replace(**without_none(fixed), steps=max(1, round(steps)))

    @property
    def knobs(self) -> list[str]:
        knobs = [name for name in ("dropout", "decay", "rate") if getattr(self, name) is None]
        return [*knobs, "curvature"] if self.design.learn_curvature else knobs

    def with_shared_start(self) -> Self:
        return replace(self, shared=[])

    def moved(self, steps: Mapping[str, float], first: Scorer) -> Self | None:
        run = _run_of(first)
        dropout = round(run["dropout"] + _DROPOUT_STEP * steps.get("dropout", 0), 3)
        decay = _rounded(run["decay"] * _DECAY_STEP ** steps.get("decay", 0))
        rate = _rounded(run["rate"] * _RATE_STEP ** steps.get("rate", 0))
        if not 0 <= dropout <= _MOST_DROPOUT or decay >= 1:
            return None
        stretch = _SCALE_STEP ** steps.get("curvature", 0)
        scales = [_rounded(factor.scale * stretch) for factor in self.space.factors]
        return replace(self._with_scales(scales), rate=rate, dropout=dropout, decay=decay)

    def _with_scales(self, scales: list[float]) -> Self:
        factors = [
            factor.stretched(scale / factor.scale)
            if factor.curvature_sign and self.design.learn_curvature
            else factor
            for factor, scale in zip(self.space.factors, scales, strict=True)
        ]
        return replace(self, design=replace(self.design, space=self.space.with_factors(factors)))

    def settled(self, model: Scorer) -> Self:
        run = _run_of(model)
        settings = {name: run[name] for name in Recipe._fields}
        return replace(self._with_scales(run["first_scales"]), shared=None, **settings)

    @property
    def tuned(self) -> Tuned | None:
        if self.steps is None:
            return None
        parts = (
            f"{one.letter}{one.dimension}" + (f"@{one.scale:.3g}" if one.curvature_sign else "")
            for one in self.space.factors
        )
        space = "x".join(parts) + popularity_suffix(self.space.popularity_limit)
        return Tuned(
            space, rate=self.rate, dropout=self.dropout, decay=self.decay, steps=self.steps
        )


def names_network(given: object) -> bool:
    return isinstance(given, str) and "/" in given


def _parsed(given: SpaceLike, radius: Radius | None) -> tuple[Space, str, bool]:
    """The space, its label, and whether its curvature is left to be learnt."""
    space = Space(given, radius)
    space.check_accurate()
    if not isinstance(given, str):
        return space, str(space), False
    written = "x".join(split_notation(given)[0])
    is_open = space.is_curved and radius is None and not set(":@") & set(written)
    return space, written + popularity_suffix(space.popularity_limit), is_open


def _run_of(model: Scorer) -> dict[str, Any]:
    assert model.record.network is not None
    return model.record.network


def _rounded(value: float) -> float:
    """To three digits, so that what is printed is what was run."""
    return float(f"{value:.3g}")
