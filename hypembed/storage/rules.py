"""A rule in a file: its name, the edges that it works from, and the draws that break its ties."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hypembed.graphs.archive import graph_contents, graph_from
from hypembed.graphs.candidates import CandidateLinks
from hypembed.learners.registry import RULES
from hypembed.learners.rules.lookup import Detour
from hypembed.learners.rules.rule import Rule, RuleLearner
from hypembed.models.record import Record
from hypembed.support.errors import InputError
from hypembed.support.names import Names

# In results, the shortest route over lengths shares the name "hops" with the one over edges.
RULE_KEYS = {rule: "detour" if rule is Detour else rule.name for rule in RULES}


def rule_contents(rule: Rule) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header's fields and the arrays."""
    hierarchy = rule.candidates is not None and rule.candidates.hierarchy
    # A hierarchy's rule works from the direct edges, without their directions.
    graph = rule.graph if rule.candidates is None else rule.candidates.edges
    fields, arrays = graph_contents(graph, with_features=rule.uses_features)
    fields |= {
        "name": RULE_KEYS[type(rule)],
        "hierarchy": hierarchy,
        "from_sample": rule.candidates is None,
        "symmetric": rule.symmetric,
        "generator": rule.generator_state,
    }
    return fields, arrays


def restored_rule(
    names: Names, fields: Mapping[str, Any], arrays: Mapping[str, Any], settings: Mapping[str, Any]
) -> Rule:
    kinds = {key: rule for rule, key in RULE_KEYS.items()}
    if fields["name"] not in kinds:
        raise InputError(f"it holds an unknown rule, {fields['name']!r}: upgrade hypembed")
    graph = graph_from(names, fields, arrays)
    hierarchy = bool(fields["hierarchy"])
    generator = np.random.default_rng()
    generator.bit_generator.state = fields["generator"]
    rule = kinds[fields["name"]](graph.undirected() if hierarchy else graph, generator)
    rule.symmetric = bool(fields["symmetric"])
    rule.candidates = None if fields["from_sample"] else CandidateLinks(graph, hierarchy)
    rule.learner = RuleLearner(type(rule))
    rule.rerecord(Record.from_settings(settings))
    return rule
