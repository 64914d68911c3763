import pickle

import pytest

import hypembed as he

TERMS = [("T:1", "thing", None), ("T:2", "mouse", "T:1"), ("T:3", "mouse", "T:1")]


def ontology(path, terms):
    stanzas = [
        f"[Term]\nid: {term}\nname: {label}\n" + (f"is_a: {parent}\n" if parent else "")
        for term, label, parent in terms
    ]
    path.write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    return path


@pytest.fixture
def graph(tmp_path):
    return he.read_graph(ontology(tmp_path / "a.obo", [*TERMS, ("T:4", "T:1", "T:2")]))


def test_a_term_is_found_by_its_id_first_and_then_by_its_label(graph):
    assert graph.names.row("thing") == graph.names.row("T:1") == 0
    assert graph.names.shown(0) == "T:1 (thing)"
    with pytest.raises(he.InputError, match=r"have the label or synonym 'mouse'.*T:2.*T:3"):
        graph.names.row("mouse")
    with pytest.raises(he.InputError, match="did you mean 'thing'"):
        graph.names.row("thng")


def test_labels_survive_pickling_saving_and_extending(graph, tmp_path, run):
    assert pickle.loads(pickle.dumps(graph)).names.labels == graph.names.labels
    he.save(he.fit(graph, "E2", epochs=1), tmp_path / "model.npz")
    nearest = run("neighbors", tmp_path / "model.npz", "thing", "--json").json["neighbors"]
    assert {one["name"]: one["label"] for one in nearest}["T:2"] == "mouse"
    grown = ontology(tmp_path / "b.obo", [("T:5", "vole", "T:1"), *TERMS])
    model = he.extend(he.load(tmp_path / "model.npz"), grown, allow_missing=True, epochs=1)
    assert model.names.labels == ("thing", "mouse", "mouse", "T:1", "vole")


@pytest.mark.filterwarnings("ignore:.*labels repeat")
def test_a_graph_that_is_named_by_its_labels_has_the_same_nodes(tmp_path):
    path = ontology(tmp_path / "a.obo", TERMS)
    by_label = he.read_graph(path, node_names="name").names
    assert by_label.find_nodes(he.read_graph(path).names).tolist() == [0, 1, 2]
