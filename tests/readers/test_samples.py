"""Every column of a table of samples is accounted for, and LIBSVM files are read."""

import bz2

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from questioning import following, saved
from scipy import sparse
from sklearn import datasets

from graphlms import InputError, Scenario
from graphlms.readers import libsvm
from graphlms.readers.samples import read_held_out, read_samples
from graphlms.scenarios.setup import prepare

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal(size=(24, 2)).round(2), columns=["a", "b"])
TABLE["y"] = np.repeat([-1, 1], 12)
ROWS = np.arange(24)
SPARSE = "-1 1:0.5 3:2\n+1 2:-1e-1  # a remark\n-1 \n+1 1:4\n"
DENSE = [[0.5, 0, 2], [0, -0.1, 0], [0, 0, 0], [4, 0, 0]]


@pytest.fixture
def scenario(write):
    def scenario(content, **keys):
        data = {"problem": "table", "samples": write(content), "loss": "logistic", "ridge": 0.1}
        return Scenario(graph={"kind": "path", "nodes": 2}, data=data | keys)

    return scenario


@pytest.fixture
def samples(scenario):
    def samples(content, *cases, **keys):
        return following(lambda s: read_samples(s.data, {}), scenario(content, **keys), cases)

    return samples


def csv(header=True, **columns):
    return TABLE[[]].assign(**columns).join(TABLE).to_csv(index=False, header=header)


FORMS = {
    "a row's number": (csv(n=ROWS + 1), "only labels"),
    "a shuffled number": (csv(n=RANDOM.permutation(24)), "only labels"),
    "a number that starts again": (csv(n=ROWS % 12), "only labels"),
    "a large code": (csv(code=RANDOM.choice(10**6, 24, replace=False)), "only labels"),
    "a patient who comes again": (csv(PatientId=ROWS // 3), "only labels"),
    "a name": (csv(who=[f"p{row}" for row in ROWS]), "no use"),
    "a date": (csv(day=pd.date_range("2024-01-01", periods=24)), "no use"),
    "a clock time": (csv(at=[f"2024-01-01 10:{row:02}" for row in ROWS]), "no use"),
    "pandas's index": (TABLE.to_csv(),),
    "one word": (csv(study="pilot"),),
    "quoted classes": (TABLE.assign(y=[f"'{y}'" for y in TABLE.y]).to_csv(index=False),),
    "bytes": (TABLE.assign(y=[str(y).encode() for y in TABLE.y]).to_csv(index=False),),
    "units": (TABLE.assign(a=[f"{a} kg" for a in TABLE.a]).to_csv(index=False), "'kg' is a unit"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_advice_gives_the_samples(samples, form):
    file = samples(*form, target="y")
    assert_array_equal(file.features, TABLE[["a", "b"]])
    assert file.targets.tolist() == [str(y) for y in TABLE.y]


def test_a_rows_number_is_asked_about_without_a_header_and_in_an_array(samples):
    assert samples(csv(False, n=ROWS), "only labels", target=4).names == ["2", "3"]
    wide = np.column_stack([ROWS, RANDOM.random((24, 200))])
    file = ("a.npz", saved(lambda f: np.savez(f, X=wide, y=TABLE.y)))
    assert samples(file, "only labels", target="y").shape == (200,)


@pytest.mark.parametrize(
    ("intercept", "optimum"), [(True, [2, 3, 1, 2, 5]), (False, [2, 3, 5, 6, 7])]
)
def test_flags_and_categories_give_an_exact_fit(scenario, intercept, optimum):
    zones, heated = np.array(["east", "north", "west"])[ROWS % 3], ROWS % 2 == 0
    table = pd.DataFrame({"a": TABLE.a, "heated": heated, "zone": zones})
    text = table.assign(y=2 * TABLE.a + 3 * heated + 5 + ROWS % 3).to_csv(index=False)
    asked = scenario(text, target="y", loss="squares", ridge=0, intercept=intercept)
    with pytest.raises(InputError, match=r'categories = \["zone"\]\n  That gives 24 rows'):
        prepare(asked)
    assert_allclose(prepare(asked.set({"data.categories": ["zone"]})).data.problem.optimum, optimum)


@pytest.mark.parametrize(
    "name", ["iris", "wine", "breast_cancer", "diabetes", "digits", "linnerud"]
)
def test_scikit_learns_tables_draw_no_question(samples, name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
    for index in (False, True):
        file = samples(frame.to_csv(index=index), target=frame.columns[-1], loss="squares")
        assert_array_equal(file.features, frame.iloc[:, :-1])


@pytest.mark.parametrize(
    "content",
    [
        SPARSE,
        "# from 0\n" + SPARSE.replace(" 1:", " 0:").replace(" 2:", " 1:").replace(" 3:", " 2:"),
        ("a9a.bz2", bz2.compress(SPARSE.encode())),
        SPARSE.replace(" ", "\t").replace("\n", "\r\n").encode("utf-8-sig"),
    ],
    ids=range(4),
)
def test_libsvm_stays_sparse_until_it_is_split(samples, scenario, content):
    file = samples(content)
    assert sparse.issparse(file.features)
    assert (file.features.toarray().tolist(), file.targets.tolist()) == (DENSE, ["-1", "1"] * 2)
    rows = prepare(scenario(content, intercept=True, target=1)).data.problem.rows
    expected = np.column_stack([DENSE, [1] * 4, [-1, 1] * 2]).tolist()
    assert sorted(np.column_stack([rows.features, rows.targets]).tolist()) == sorted(expected)


def test_a_held_out_libsvm_file_may_name_fewer_features(scenario, write):
    settings = scenario(SPARSE).settings.data
    held = read_held_out(read_samples(settings, {}), settings, write("1 2:7\n", "b"))
    assert held.features.toarray().tolist() == [[0, 7, 0]]


def test_a_vast_libsvm_file_is_refused_unparsed(samples, monkeypatch):
    monkeypatch.setattr(datasets, "load_svmlight_file", None)
    with pytest.raises(InputError, match="over the limit of 250,000,000 cells"):
        samples("1 90000:1\n" * 3000)
    with pytest.raises(InputError, match="features are over the limit"):
        samples(f"1 {libsvm.MAX_COLUMNS + 1}:1\n")


@pytest.mark.parametrize(
    ("content", "keys", "cause"),
    [
        ("y,note\n1,a\n-1,a\n", {"target": "y", "intercept": True}, "no column is left"),
        (csv(), {"target": "y", "categories": ["y"]}, "'y' would be target and categories"),
        ("a,y\n0.5,-1'\n0.25,1\n", {"target": "y"}, "line 2, column 'y'.*stray quote mark"),
        ("a,y\n1 kg,0\n5 g,1\n", {"target": "y", "cell_units": ["kg", "g"]}, "mixes the units"),
        (SPARSE + "1 2:x\n", {}, "line 5: '1 2:x' is not one target"),
        (SPARSE + "1 3:1 2:1\n", {}, "line 5.*rising order"),
        (SPARSE + "1 3:nan\n", {}, "line 5"),
        ("1,2 1:0.5\n3 2:1\n", {}, "line 1.*not one target"),
        (SPARSE, {"target": 2}, "the target comes first"),
        ("% iris\n@RELATION iris\n@DATA\n1,2\n", {"target": 2}, "ARFF files.*save it as CSV"),
    ],
    ids=range(10),
)
def test_a_reading_that_makes_no_sense_is_refused(samples, content, keys, cause):
    with pytest.raises(InputError, match=cause):
        samples(content, **keys)


def test_readings_with_a_unit_are_not_left_out_as_text(recording):
    assert recording("a,b\n1.5,2 °C\n2.5,4 °C\n", "a unit").values.tolist() == [[1.5, 2], [2.5, 4]]
