import numpy as np
import pytest
from scipy import sparse

from hypembed import gnn
from hypembed.support.errors import HypembedWarning, InputError

CLEAN = {
    "edges": "a,b\nb,c\n",
    "features": "c,0.5,1\nb,2,0\na,-3,4\nalone,0,0\n",
    "labels": "a,cat\nb,dog\nalone,cat\n",
}
ONE_TABLE = "id,x,Label,y\nc,0.5,,1\nb,2,dog,0\na,-3,cat,4\nalone,0,cat,0\n"


@pytest.fixture
def read(tmp_path):
    def write_and_read(**texts):
        paths = []
        for name, text in (CLEAN | texts).items():
            paths.append(tmp_path / f"{name}.csv" if isinstance(text, str) else text)
            if isinstance(text, str):
                paths[-1].write_text(text, encoding="utf-8")
        return gnn.read_data(*paths)

    return write_and_read


def assert_clean(data):
    assert data.node_names == ("c", "b", "a", "alone")
    assert data.features.tolist() == [[0.5, 1], [2, 0], [-3, 4], [0, 0]]
    assert (data.class_names, data.labels.tolist()) == (("cat", "dog"), [-1, 1, 0, 0])
    assert data.adjacency.toarray()[0] == pytest.approx([1 / 2, 6**-0.5, 0, 0])
    assert data.adjacency[3, 3] == 1


@pytest.mark.parametrize(
    "texts",
    [
        {},
        {"edges": "source\ttarget\tweight\na\tb\t1\nb\ta\t1\nc\tb\t1\n"},
        {"features": "paper,year,length\n" + CLEAN["features"]},
        {"features": "#paper,year,length\n" + CLEAN["features"]},
        {"features": "Papers, by year\npaper,year,length\n" + CLEAN["features"]},
        {"labels": "c,\n" + CLEAN["labels"]},
        {"features": ",0,1\n" + CLEAN["features"]},
        {"features": "My export\n\nNode_ID,0,1\n" + CLEAN["features"]},
        {"features": "\ufeffc;0,5;TRUE\r\nb;2;False\r\n;;\r\na;-3;4\r\nalone;0;0\r\n"},
        {"features": ",node,x,y\n0,c,0.5,1\n1,b,2,0\n2,a,-3,4\n3,alone,0,0\n"},
        {"labels": "Animals\npaper,topic\n" + CLEAN["labels"] + "c,\n"},
        {"labels": "label node\ncat a\ndog b\ncat alone\n"},
        {"labels": "node,,label\na,,cat\nb,,dog\nalone,,cat\n"},
        {"labels": ",node,label\n,a,cat\n,b,dog\n,alone,cat\n"},
        {"labels": ONE_TABLE},
        {"labels": "node,age,y\na,1,cat\nb,2,dog\nalone,3,cat\n"},
        {"features": ",paper_id,x,y\n0,c,0.5,1\n1,b,2,0\n2,a,-3,4\n3,alone,0,0\n"},
    ],
)
def test_files_as_people_save_them_give_the_same_data(read, texts):
    assert_clean(read(**texts))


@pytest.mark.parametrize(
    "text",
    [
        ONE_TABLE,
        "paper,0,1,label\nc,0.5,1,\nb,2,0,dog\na,-3,4,cat\nalone,0,0,cat\n",
        "label;x;y\nc;;0.5;1\nb;dog;2;0\na;cat;-3;4\nalone;cat;0;0\n",
        "node,x,y,class\nc,0.5,1,\nb,2,0,dog\na,-3,4,cat\nalone,0,0,cat\n",
    ],
)
def test_one_table_may_hold_the_features_and_the_labels(read, tmp_path, text):
    path = tmp_path / "nodes.csv"
    path.write_text(text)
    assert_clean(read(features=path, labels=path))


def test_one_table_without_a_header_ends_with_the_labels(read, tmp_path):
    path = tmp_path / "nodes.content"
    path.write_text("a\t1\t2\tcat\nb\t3\t4\tdog\nc\t5\t6\tcat\n")
    data = read(features=path, labels=path)
    assert (data.features.tolist(), data.labels.tolist()) == ([[1, 2], [3, 4], [5, 6]], [0, 1, 0])


def test_other_rows_settle_what_a_comma_before_three_digits_is(read):
    data = read(features="a;1,625\nb;1,5\nc;2\nalone;0\n")
    assert data.features.ravel().tolist() == [1.625, 1.5, 2, 0]


def test_a_row_that_nothing_else_names_is_reported(read):
    with pytest.warns(HypembedWarning, match="'Total' has no edge and no label"):
        read(features=CLEAN["features"] + "Total,-0.5,5\n")


@pytest.mark.parametrize("mark", ["NA", "?", "-1.0", "-100"])
def test_a_mark_for_no_label_is_reported(read, mark):
    with pytest.warns(HypembedWarning, match="count as unlabelled"):
        assert_clean(read(labels=CLEAN["labels"] + f"c,{mark}\n"))


def test_classes_left_in_the_feature_table_do_not_become_a_feature(read):
    features = "id,x,y,label\nc,0.5,1,1\nb,2,0,1\na,-3,4,0\nalone,0,0,0\n"
    with pytest.warns(HypembedWarning, match="'label' is left out"):
        assert_clean(read(features=features))


def test_a_coordinate_is_not_taken_for_the_classes(read, tmp_path):
    path = tmp_path / "nodes.csv"
    path.write_text("id,x,y,genre\na,1,2,0\nb,3,4,1\nc,5,6,0\n")
    with pytest.raises(InputError, match="title the one with the classes"):
        read(features=path, labels=path)


def test_measurements_given_as_classes_are_reported(read):
    table = "".join(f"{node},{node / 7}\n" for node in range(20))
    with pytest.warns(HypembedWarning, match="20 classes"):
        read(edges="0,1\n", features=table, labels=table)


def test_an_array_of_labels_is_matched_by_name(read, tmp_path):
    path, texts = tmp_path / "y.npy", {"edges": "0,1\n", "features": "2,5\n0,6\n1,7\n"}
    with pytest.raises(InputError, match="there is no file"):
        read(labels=path, **texts)
    np.save(path, [1, 0, np.nan])
    assert read(labels=path, **texts).labels.tolist() == [-1, 1, 0]
    np.save(path, [1, 0])
    with pytest.raises(InputError, match="named 0 to 1, but the features are of 3 nodes"):
        read(labels=path, **texts)


def test_a_matrix_has_a_row_for_each_numbered_node(read, tmp_path):
    matrix = np.arange(6.0).reshape(3, 2)
    np.save(tmp_path / "x.npy", matrix)
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(matrix))
    texts = {"edges": "2 1\n", "labels": "2 10\n0 9\n"}
    dense, kept_sparse = (read(features=tmp_path / name, **texts) for name in ("x.npy", "x.npz"))
    assert dense.features.tolist() == kept_sparse.features.toarray().tolist() == matrix.tolist()
    assert dense.labels.tolist() == [0, -1, 1]
    assert dense.adjacency.toarray()[1] == pytest.approx([0, 0.5, 0.5])
    np.save(tmp_path / "x.npy", np.array([{}]))
    with pytest.raises(InputError, match="cannot read"):
        read(features=tmp_path / "x.npy", **texts)


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"features": "a,1\nb,2\n"}, "no features for 1 of the graph's 3 nodes, such as 'c'"),
        ({"features": "a,1,2\nb,2\nc,3,4\n"}, "line 2: expected .* 3 fields but found 2"),
        ({"features": "a,1\nb,NaN\nc,3\n"}, "line 2: feature 1, 'NaN', is no finite number"),
        ({"features": "a,1,2\nb,,2\nc,3,4\n"}, "line 2: feature 1, ''"),
        ({"features": "a,red\nb,2\nc,3\n"}, "line 1: feature 1, 'red'"),
        ({"features": "a;1,234\nb;2\nc;3\n"}, "decimal comma or a thousands mark"),
        ({"features": "a,1\nb,2\na,3\n"}, "line 3: the node 'a' has features already"),
        ({"features": "node,x\na,0,5\nb,2,5\nc,3,5\n"}, "line 2: expected .* 2 fields but found 3"),
        ({"features": "a\nb\nc\n"}, "a node's name and then its values"),
        ({"features": ""}, "holds no row"),
        ({"labels": "z,cat\na,cat\nb,dog\n"}, "line 1: 'z' has a label but no features"),
        ({"labels": "a,cat\nb,dog\na,dog\n"}, "both 'cat' and 'dog'"),
        ({"labels": "a,cat\nb,dog\nc,Cat\n"}, "one class or two"),
        ({"labels": "a,cat,1\nb,dog,2\n"}, "title the one with the classes"),
        ({"labels": "a,cat\nb,dog,fox\n"}, "line 2: expected 2 fields"),
        ({"labels": "a,cat\nb,cat\n"}, "two classes or more"),
        ({"labels": "cat\ndog\ncat\n"}, "has one column"),
    ],
)
def test_faults_are_named(read, texts, cause):
    with pytest.raises(InputError, match=cause):
        read(**texts)


@pytest.mark.parametrize(
    "features",
    [
        "id\tfeature\nc\t0.5,1\nb\t2,0\na\t-3,4\nalone\t0,0\n",
        'id,vector\nc,"[0.5, 1]"\nb,"[2, 0]"\na,"[-3, 4]"\nalone,"[0, 0]"\n',
        "id,vector\nc,0.5 1\nb,2 0\na,-3 4\nalone,0 0\n",
    ],
)
def test_features_may_be_packed_in_a_cell(read, features):
    assert_clean(read(features=features))


def test_packed_cells_of_unequal_length_are_refused(read):
    with pytest.raises(InputError, match="packs 4 features and the first 3"):
        read(features="id\twords\na\t3,8,9\nb\t1,2,5,7\nc\t4,5,6\n")


def test_features_may_be_listed_a_value_a_row(read):
    rows = "node,feature,value\nc,10,1\nc,9,0.5\nb,9,2\na,9,-3\na,10,4\nalone,9,0\n"
    assert read(features=rows).features.toarray().tolist() == [[0.5, 1], [2, 0], [-3, 4], [0, 0]]
    with pytest.raises(InputError, match="line 8: the node 'b' has the feature '9' already"):
        read(features=rows + "b,9,3\n")
