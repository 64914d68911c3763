"""A comparison's findings in words."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from hypembed.comparison.findings import Dropped, Metric, Scores, SpaceScores
from hypembed.comparison.gains import Attribution, Gains
from hypembed.comparison.verdict import Verdict

_GRAPH = {
    "yes": "The graph adds to the features",
    "no": "The features alone suffice: the graph adds little or nothing to them",
    "unclear": "It is unclear whether the graph adds to the features",
}
_FEATURES = {
    "yes": "The features add to the graph",
    "no": "The graph alone suffices: the features add little or nothing to it",
    "unclear": "It is unclear whether the features add to the graph",
}
_CURVATURE = {
    "yes": "Curvature adds to the score",
    "no": "Curvature adds little or nothing",
    "unclear": "It is unclear whether curvature adds anything",
}


def verdict_in_words(
    verdict: Verdict, attribution: Attribution | None, metric: Metric, repeat: str = "seed"
) -> str:
    """`repeat` is what each score is for: "seed" or "cut-off"."""
    choice, ties = _choice(verdict, metric, repeat), _ties(verdict, metric, repeat)
    return " ".join(filter(None, [*choice, ties, _attribution(attribution, repeat)]))


def gains_in_words(gains: Gains, verdict: Verdict, metric: Metric, repeat: str) -> str:
    """The verdict of a comparison with features or classes: the three answers, then the choice."""
    seeds = len(verdict.best.scores)
    if gains.guess is not None and gains.beats_guessing is False:
        top = max(verdict.top, verdict.rule, key=lambda row: metric.merit(row.score))
        return (
            f"{seeds} {repeat}s do not show that anything beats guessing, so no geometry is named. "
            f"Guessing by {gains.guess.learner.title} has {_figure(gains.guess.row, metric)}, and "
            f"the best entry has {_rounded(top.score)}."
        )
    answers = []
    if gains.graph is not None:
        answers.append(f"{_GRAPH[gains.graph.answer]}.")
    if gains.features is not None:
        answers.append(f"{_FEATURES[gains.features.answer]}.")
    if (answer := gains.curvature_adds) is not None:
        families = [name for name, gain in gains.curvature.items() if gain.answer == answer]
        answers.append(f"{_CURVATURE[answer]} in {_listed(families)}.")
    choice, ties = _choice(verdict, metric, repeat), _ties(verdict, metric, repeat)
    return " ".join(filter(None, [*answers, *choice, ties]))


def left_out(unseen_links: int) -> str | None:
    if not unseen_links:
        return None
    links = "1 more link is" if unseen_links == 1 else f"{unseen_links:,} more links are"
    return f"{links} left out of the scores, for touching a node that training had not seen."


def _choice(verdict: Verdict, metric: Metric, repeat: str) -> list[str]:
    best, rule, noun = verdict.best, verdict.rule, verdict.noun
    seeds = len(best.scores)
    kind = f"{best.title}, {_numbers(best.dimension)}" if best.dimension else best.title
    model = best.space if kind == best.space else f"{best.space} ({kind})"
    own = _figure(best, metric)
    rules = _figure(rule, metric)
    if verdict.outcome == "geometry":
        return [
            f"Use {model}.",
            f"With {own} it beats the best simple rule, {rule.title} ({rules}).",
        ]
    if verdict.outcome == "baseline":
        wanted = "an embedding" if noun == "embedding" else "one of the listed models"
        return [
            f"No {noun} beats a simple rule, {rule.title} ({rules}).",
            f"If you need {wanted} all the same, use {model}, with {own}.",
        ]
    figures = f"It has {own}, and the best simple rule, {rule.title}, has {rules}."
    if seeds == 1:
        return [f"{model} leads the {noun}s, but one {repeat} may be luck.", figures]
    if verdict.above:
        return [
            f"The best {noun} is {model}, but {seeds} {repeat}s do not show that it beats every "
            f"simple rule, as they do for {_listed(verdict.above)}.",
            figures,
        ]
    doubt = f"{seeds} {repeat}s do not show that any {noun} beats every simple rule."
    return [doubt, f"The best {noun} is {model}.", figures]


def _ties(verdict: Verdict, metric: Metric, repeat: str) -> str:
    best, top = verdict.best, verdict.top
    others = [label for label in verdict.tied if label != best.space]
    if not others:
        return ""
    seeds = _seeds(len(best.scores), repeat)
    sentence = f"{seeds} cannot tell {best.space} from {_listed(others)}"
    if best is top:
        return f"{sentence}."
    scorer = f"the top scorer, {top.space} ({_figure(top, metric)})"
    if best.space in verdict.above and top.space not in verdict.above:
        return f"{sentence}, but {scorer}, is not shown to beat every rule."
    return f"{sentence}, and it is simpler than {scorer}."


def _attribution(found: Attribution | None, repeat: str) -> str:
    if found is None:
        return ""
    rows = [entry.row for entry in found.shown]
    sizes = {entry.learner.dimension for entry in found.shown}
    labels = [entry.learner.label for entry in found.shown]
    figures = _listed(
        [f"{label} scores {_rounded(row.score)}" for label, row in zip(labels, rows, strict=True)]
    )
    evidence = f"with {_numbers(*sizes)} each, {figures}" if len(sizes) == 1 else figures
    return f"{_cause(found, len(rows[0].scores), repeat)}: {evidence}."


def _cause(found: Attribution, seeds: int, repeat: str) -> str:
    if found.cause == "curvature":
        if found.popularity_gains:
            return "The gain over flat space is partly due to curvature, and partly to popularity"
        return "The gain over flat space is due to curvature, since popularity does not match it"
    if found.cause == "popularity":
        return "Curvature is not needed, and popularity gains over flat space"
    if found.cause == "none":
        return f"Curvature is not needed, since it gains little or nothing over {found.gain.rival}"
    if found.gain.answer == "yes":
        return "This run cannot say whether the gain over flat space needs curvature"
    doubt = f"{_seeds(seeds, repeat)} cannot tell whether curvature adds anything"
    return f"Popularity gains over flat space, and {doubt}" if found.popularity_gains else doubt


def dropped_in_words(dropped: Sequence[Dropped], metric: Metric) -> str:
    figures = [
        f"{one.space} ({_rounded(one.score)}, against {_rounded(one.rival_score)} for {one.rival})"
        for one in dropped
    ]
    verb = "was" if len(dropped) == 1 else "were"
    return f"{_listed(figures)} {verb} not tested. That is by {metric.title} on the tuning data."


def data_needed(
    best: SpaceScores, metric: Metric, unit: str, curves: int, repeat: str = "seed"
) -> str:
    """What the learning curve shows. `curves` is how many of the first seeds drew one."""
    *parts, full = best.curve
    if not parts:
        return "No learning curve was drawn."
    # The other seeds' splits may be easier or harder, which would pass for an effect of the data.
    full = replace(full, score=fmean(best.scores[:curves]))
    half = parts[len(parts) // 2]
    first = "first" if repeat == "seed" else "latest"
    drawn = f"{first} {repeat}" if curves == 1 else f"{first} {curves} {repeat}s"
    seeds = f" over the {drawn}" if curves < len(best.scores) else ""
    enough = full
    while parts and abs(parts[-1].score - full.score) <= metric.closeness(full.score):
        enough = parts.pop()
    if enough.size < full.size:
        return (
            f"Less data would do: with {enough.size:,} of the {full.size:,} {unit}, the "
            f"{metric.title} of {best.space}{seeds} is within {metric.close} of its value with all."
        )
    gains = metric.merit(full.score) > metric.merit(half.score)
    return (
        f"More data {'should' if gains else 'may not'} help: from {half.size:,} {unit} to "
        f"{full.size:,}, the {metric.title} of {best.space}{seeds} goes from "
        f"{_rounded(half.score)} to {_rounded(full.score)}."
    )


def _seeds(count: int, repeat: str) -> str:
    return f"One {repeat}" if count == 1 else f"{count} {repeat}s"


def _numbers(count: int) -> str:
    return "1 number a node" if count == 1 else f"{count:,} numbers a node"


def _figure(row: Scores, metric: Metric) -> str:
    return f"{metric.title} {_rounded(row.score)}"


def _rounded(score: float) -> str:
    """Three decimals, or two digits of a score that those would not show."""
    return f"{score:.2g}" if 1e-4 <= abs(score) < 0.01 else f"{score:.3f}"


def _listed(labels: Sequence[str]) -> str:
    return labels[0] if len(labels) == 1 else f"{', '.join(labels[:-1])} and {labels[-1]}"
