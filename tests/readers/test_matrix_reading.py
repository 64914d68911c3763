"""Distance matrices and feature tables, from arrays, frames and files."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform

import hypembed as he
from hypembed.readers.formats import find_format
from tests.readers.helpers import read_saved, weights_of

NAMES = ["Oslo", "New York", "007", "Lima", "Kyiv", "Perth", "Pune"]
POINTS = np.array([[0, 0.5], [3, 4], [9, 1.5], [2, 9], [14, 6.5], [7, 7.5], [5, -4]])
DISTANCES = pd.DataFrame(cdist(POINTS, POINTS).round(2), NAMES, NAMES)
FEATURES = pd.DataFrame(POINTS, NAMES, ["east", "north"])
NUMBERS = [str(row) for row in range(7)]
LOWER = DISTANCES.where(np.tri(7, k=-1, dtype=bool))


@pytest.fixture
def read(tmp_path):
    def read(source, **options):
        if isinstance(source, str | bytes):
            return read_saved(tmp_path, source, **options)
        return he.read_graph(source, **options)

    return read


def as_npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_cell(row, column, value, mirrored=True):
    changed = DISTANCES.astype(object if isinstance(value, str) else float)
    changed.iat[row, column] = value
    if mirrored:
        changed.iat[column, row] = value
    return changed


def by_position(value):
    return ""


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (DISTANCES.to_numpy(), range(7)),
        (as_npy(DISTANCES), NUMBERS),
        (DISTANCES, NAMES),
        (DISTANCES.iloc[:, ::-1], NAMES),
        (DISTANCES.reset_index(), NAMES),
        (DISTANCES.reset_index(drop=True), NAMES),
        (pd.DataFrame(DISTANCES.to_numpy(), NAMES), NAMES),
        (DISTANCES.to_csv(), NAMES),
        (DISTANCES.to_csv(index=False), NAMES),
        (DISTANCES.to_csv(header=False, sep="\t"), NAMES),
        (DISTANCES.to_csv(header=False, index=False, sep=" "), NUMBERS),
        (DISTANCES.to_csv(index_label="city", sep=";", decimal=","), NAMES),
        (DISTANCES.rename(columns={"New York": "New.York", "007": "X007"}).to_csv(), NAMES),
        (pd.DataFrame(DISTANCES.to_numpy()).to_csv(), NUMBERS),
        (pd.DataFrame(DISTANCES.to_numpy()).to_csv(index=False), NUMBERS),
        (DISTANCES.mask(np.eye(7, dtype=bool)).to_csv(), NAMES),
        ("  7\n" + DISTANCES.to_csv(header=False, sep=" "), NAMES),
    ],
    ids=by_position,
)
def test_a_distance_matrix_needs_no_option(read, source, names):
    graph = read(source)
    assert (graph.read_as.format, graph.directed) == ("distances", False)
    assert graph.names == tuple(names)
    np.testing.assert_array_equal(graph.adjacency(graph.lengths).toarray(), DISTANCES)


def test_three_nodes_with_no_titles_are_no_edge_list(read):
    small = np.array([[0, 3, 4], [3, 0, 5], [4, 5, 0]])
    for source in (small, pd.DataFrame(small), "0 3 4\n3 0 5\n4 5 0\n"):
        assert read(source).edge_rows()[2].tolist() == [3, 4, 5]


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_csv])
@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (with_cell(1, 3, 5.5, False), "not symmetric, as row 'New York', column 'Lima' holds 5.5"),
        (with_cell(1, 3, np.nan), "row 'New York', column 'Lima' is empty or NaN"),
        (with_cell(4, 0, np.inf, False), "row 'Kyiv', column 'Oslo' holds inf"),
        (with_cell(1, 3, -2), "column 'Lima' holds -2, but a distance cannot be negative"),
        (with_cell(3, 3, 1), "row 'Lima', column 'Lima' holds 1, but a node is at distance 0"),
        (with_cell(1, 3, 0), "column 'Lima' holds 0, which could be a distance or no edge"),
        (with_cell(1, 3, "?"), r"'Lima' holds '\?'|line 3: '\?' in column 'Lima'"),
        (DISTANCES.iloc[:-1], "6 rows and 7 columns, and column 'Pune' has no row"),
        (DISTANCES.drop(columns="007"), "7 rows and 6 columns, and row '007' has no column"),
        (DISTANCES.drop("New York"), "column 'New York' has no row"),
        (LOWER, 'pass `format="distances"` if it is one half'),
        (1 / (1 + DISTANCES), '"strength"` if a larger entry means a stronger tie'),
    ],
    ids=by_position,
)
def test_a_faulty_matrix_is_refused_by_its_cell(read, form, matrix, message):
    with pytest.raises(he.InputError, match=message):
        read(form(matrix))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (POINTS, "row 2 has no column.*neighbors=K"),
        (np.ones(6), "squareform"),
        (with_cell(1, 3, np.nan).to_numpy(), "row 1, column 3 is empty or NaN"),
        (with_cell(0, 0, "?").to_csv(header=False, index=False), r"first cell, '\?', is not"),
        (
            DISTANCES.assign(city=NAMES).to_csv(index=False).replace("007", "Bonn"),
            "'Oslo' in column 'city'",
        ),
    ],
    ids=by_position,
)
def test_other_faulty_matrices_are_refused(read, source, message):
    with pytest.raises(he.InputError, match=message):
        read(source)


def test_each_remedy_gives_what_it_promises(read):
    whole = weights_of(read(DISTANCES))
    assert weights_of(read(LOWER.to_csv(), format="distances")) == whole
    assert weights_of(read(as_npy(LOWER.fillna(0)), format="distances")) == weights_of(
        read(as_npy(DISTANCES))
    )
    gapped = read(with_cell(1, 3, np.nan), format="matrix", weights="length")
    assert whole.keys() - weights_of(gapped) == {("New York", "Lima"), ("Lima", "New York")}
    strong = read(DISTANCES, weights="strength")
    assert (strong.weights, weights_of(strong)) == ("strength", whole)


@pytest.mark.parametrize(
    "adjacency",
    [
        [[0, 1, 1], [1, 0, 0], [1, 0, 0]],
        [[0, 2, 3], [2, 0, 0], [3, 0, 0]],
        np.where(DISTANCES < 9, DISTANCES, 0),
        np.diag([2.0, 3, 4], 1),
    ],
    ids=by_position,
)
def test_an_adjacency_matrix_is_not_taken_for_distances(adjacency):
    graph, expected = (he.read_graph(form(adjacency)) for form in (np.array, sparse.csr_array))
    assert (graph.lengths, weights_of(graph)) == (None, weights_of(expected))


def test_a_full_matrix_that_is_far_from_a_metric_is_asked_about():
    ties = (1 / (DISTANCES + np.eye(7)) ** 2).mask(np.eye(7, dtype=bool), 0)
    with pytest.raises(he.InputError, match=r'triangles.*format="distances".*weights="strength"'):
        he.read_graph(ties)
    assert he.read_graph(ties, weights="length").weights == "length"


def test_equal_rows_are_twins_and_not_a_missing_edge():
    points = POINTS[[0, 1, 2, 0]]
    graph = he.read_graph(cdist(points, points))
    assert 0 < weights_of(graph)[0, 3] < 0.1


def test_equal_distances_are_distances_unless_all_are_one(read):
    assert read(2.5 * (1 - np.eye(4))).lengths.tolist() == [2.5] * 12
    with pytest.raises(he.InputError, match=r'equal distances.*format="distances"'):
        read(1 - np.eye(4))
    assert read(1 - np.eye(4), format="distances").lengths.tolist() == [1] * 12


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_csv])
@pytest.mark.parametrize("options", [{}, {"neighbors": 2}])
def test_a_column_of_remarks_is_named_as_the_cause(read, form, options):
    with pytest.raises(he.InputError, match="Remarks"):
        read(form(DISTANCES.assign(Remarks=["checked", "", "", "old", "", "", ""])), **options)


@pytest.mark.parametrize("width", [lambda row: 7, lambda row: row, lambda row: row + 1])
@pytest.mark.parametrize(
    ("names", "spelling", "between"),
    [
        ([name.replace(" ", "_") + "_of_the_atlas" for name in NAMES], "{} ", "\t"),
        (["Ten_letter", *NAMES[1:]], "{:10}", " "),
        (NAMES, "{:10}", "\n  "),
    ],
    ids=["relaxed", "strict", "wrapped"],
)
def test_phylip(read, width, names, spelling, between):
    cells = [[f"{cell:.4f}" for cell in row] for row in DISTANCES.to_numpy()]
    rows = (
        spelling.format(name)
        + " ".join(row[: width(at)][:4])
        + between
        + " ".join(row[4 : width(at)])
        for at, (name, row) in enumerate(zip(names, cells, strict=True))
    )
    text = "   7\n" + "\n".join(rows) + "\n"
    graph = read(text)
    assert graph.names == tuple(names)
    np.testing.assert_array_equal(graph.adjacency(graph.lengths).toarray(), DISTANCES)
    assert set(weights_of(read(text, neighbors=2, directed=True))) == nearest_pairs(names)
    with pytest.raises(he.InputError, match="no whole PHYLIP matrix"):
        read(text.rstrip().rpartition(" ")[0])


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("offsets", [[1.7e9], [0, 1.7e9, -1.7e9]])
def test_a_large_offset_does_not_hide_the_neighbours(form, offsets):
    rows = np.random.default_rng(0).normal(size=(60, 20))
    rows[:, 0] = np.resize(offsets, 60)
    graph = he.read_graph(form(rows), neighbors=3, metric="euclidean", directed=True)
    nearest = np.argsort(cdist(rows, rows), axis=1)[:, 1:4]
    assert set(weights_of(graph)) == {(row, other) for row in range(60) for other in nearest[row]}


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "sqeuclidean", "chebyshev"])
def test_lengths_are_those_of_the_metric(metric):
    edges = weights_of(he.read_graph(POINTS, neighbors=2, metric=metric, weights="length"))
    assert edges == pytest.approx({pair: squareform(pdist(POINTS, metric))[pair] for pair in edges})


def test_a_sparse_matrix_that_is_said_to_hold_distances_does():
    near = sparse.csr_array(np.where(DISTANCES < 12, DISTANCES, 0))
    assert he.read_graph(near, format="distances").weights == "length"
    graph = he.read_graph(near, format="distances", neighbors=2, directed=True)
    assert set(weights_of(graph)) == nearest_pairs(range(7))


def nearest_pairs(names, count=2, metric="euclidean"):
    nearest = np.argsort(cdist(POINTS, POINTS, metric), axis=1)[:, 1 : count + 1]
    return {(names[row], names[other]) for row in range(7) for other in nearest[row]}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (POINTS, range(7)),
        (sparse.csr_matrix(POINTS), range(7)),
        (as_npy(POINTS), NUMBERS),
        (FEATURES, NAMES),
        (FEATURES.reset_index(), NAMES),
        (FEATURES.to_csv(), NAMES),
        (FEATURES.to_csv(index=False), NUMBERS),
        (FEATURES.to_csv(header=False, sep=";", decimal=","), NAMES),
        (FEATURES.to_csv(header=False, index=False), NUMBERS),
        (FEATURES.reset_index(names="id").iloc[:, ::-1].to_csv(index=False), NAMES),
        (pd.DataFrame(POINTS).to_csv(), NUMBERS),
        (pd.DataFrame(POINTS).to_csv(index=False), NUMBERS),
        (pd.DataFrame(POINTS).to_csv(header=False), NUMBERS),
        (DISTANCES, NAMES),
        (DISTANCES.to_csv(), NAMES),
        (DISTANCES.to_csv(header=False, index=False), NUMBERS),
    ],
    ids=by_position,
)
def test_each_row_is_joined_to_its_nearest(read, source, names):
    graph = read(source, neighbors=2, directed=True)
    assert (graph.weights, set(weights_of(graph))) == (None, nearest_pairs(names))


def test_neighbours_by_another_metric_with_their_lengths(read):
    edges = weights_of(read(POINTS, neighbors=3, metric="cosine", weights="length"))
    pairs = nearest_pairs(range(7), 3, "cosine")
    assert set(edges) == pairs | {pair[::-1] for pair in pairs}
    assert edges == pytest.approx({pair: cdist(POINTS, POINTS, "cosine")[pair] for pair in edges})


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_csv])
def test_classes_are_no_features(read, form):
    table = form(FEATURES.assign(size=list("SLSLSLS"), label=[0, 50, 0, 50, 0, 50, 0]))
    with pytest.raises(he.InputError, match=r"'size' holds words.*columns=.east,north.`"):
        read(table, neighbors=2)
    labelled = read(form(FEATURES.assign(label=[0, 50] * 3 + [0])), neighbors=2, directed=True)
    assert set(weights_of(labelled)) == nearest_pairs(NAMES)
    chosen = read(table, neighbors=2, directed=True, columns="north,east")
    assert set(weights_of(chosen)) == nearest_pairs(NAMES)


def test_a_column_of_ids_is_refused_until_it_is_named(read):
    ids = ["9100", "350", "71", "4000", "812", "6", "2500"]
    text = pd.DataFrame(POINTS, ids).to_csv(header=False)
    with pytest.raises(he.InputError, match="column '1' has over 99%"):
        read(text, neighbors=2)
    graph = read(text, neighbors=2, node_names="1", directed=True)
    assert set(weights_of(graph)) == nearest_pairs(ids)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (FEATURES.replace(9, np.nan), {}, "row '007', column 'east' is empty"),
        (FEATURES.replace(9, np.nan).to_csv(), {}, "row '007', column 'east' is empty"),
        (FEATURES.to_csv().replace("14.0", "14 km"), {}, "line 6: '14 km' in column 'east'"),
        (FEATURES.rename({"Lima": "Oslo"}), {}, "two rows are named 'Oslo'"),
        (sparse.csr_array([[1, 0], [0, np.inf], [2, 2]]), {}, "row 1, column 1 holds inf"),
        (FEATURES.rename({"Pune": "Total"}).to_csv(), {}, "the last row, 'Total', looks like sums"),
        (POINTS, {"neighbors": 7}, "lower `neighbors`"),
        (POINTS, {"metric": "cosin"}, "the metric 'cosin'"),
        (FEATURES.to_csv(), {"neighbors": None}, r"`neighbors=\d+` if each row"),
        (FEATURES, {"neighbors": None}, r"`neighbors=\d+` if each row"),
    ],
    ids=by_position,
)
def test_faulty_features_are_refused(read, source, options, message):
    with pytest.raises(he.InputError, match=message):
        read(source, **{"neighbors": 2} | options)


@pytest.mark.slow
def test_the_commands_embed_and_score_both_kinds(run, tmp_path):
    DISTANCES.to_csv(distances := tmp_path / "distances.csv")
    FEATURES.to_csv(features := tmp_path / "features.csv")
    model = tmp_path / "model.npz"
    assert run("embed", distances, "--space", "E2", "--out", model).status == 0
    assert he.load(model).distance("Oslo", "Kyiv") == pytest.approx(15.23, rel=0.01)
    assert (
        run("evaluate", model, distances, "--distortion", "--json").json["distortion_mean"] < 0.01
    )
    outcome = run("embed", features, "--neighbors", 2, "--space", "E2", "--out", model)
    assert "2 nearest by euclidean distance" in outcome.err
    assert run("evaluate", model, features, "--neighbors", 2, "--json").json["map"] > 0.9


@pytest.mark.parametrize("rows", ["1 0\n2 0\n", "1 0 0.5\n2 0 1.5\n", "2\n0 1\n1 2\n"])
def test_edges_under_their_counts_are_not_taken_for_phylip(rows):
    assert find_format("edges.txt", f"3\n{rows}".encode()) == "edge-list"
