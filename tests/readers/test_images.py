"""Samples that are images: idx files and arrays with any number of axes."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from questioning import saved

from graphlms import InputError, Scenario
from graphlms.readers.samples import read_held_out, read_samples
from graphlms.scenarios.setup import prepare
from graphlms.scenarios.writing import scenario_files

IMAGES = np.random.default_rng(0).integers(0, 256, (12, 11, 10), np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 2


def idx(array, code=8):
    return (
        bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
    )


def npy(array):
    return saved(lambda file: np.save(file, array))


def scenario(samples, target, **keys):
    data = {"problem": "table", "loss": "logistic", "ridge": 1.0} | keys
    data |= {"samples": samples} | ({} if target is None else {"target": target})
    return Scenario(graph={"kind": "ring", "nodes": 3}, data=data)


@pytest.mark.parametrize(
    ("samples", "target"),
    [
        (
            ("x-idx3-ubyte.gz", gzip.compress(idx(IMAGES))),
            ("y-idx1-ubyte.gz", gzip.compress(idx(LABELS))),
        ),
        (("x.idx3-ubyte", idx(IMAGES)), ("y.idx1-int", idx(LABELS.astype(">i4"), 12))),
        (("x.npy", npy(IMAGES)), ("y.npy", npy(LABELS[:, None] * 1.0))),
        (("x.npy", npy(IMAGES.reshape(12, -1))), ("y.csv", "label\n" + "0\n1\n" * 6)),
        (("x.npz", saved(lambda file: np.savez(file, X=IMAGES[..., None], y=LABELS))), "y"),
    ],
    ids=["gzipped idx", "idx", "npy", "flattened", "npz"],
)
def test_images_keep_their_type_and_their_shape(write, samples, target):
    name = target if isinstance(target, str) else write(target).name
    keys = f'problem = "table"\nloss = "logistic"\nsamples = "{write(samples).name}"'
    found = Scenario(write(f'[data]\n{keys}\ntarget = "{name}"', "s.toml"))
    file = read_samples(found.settings.data, {})
    assert_array_equal(file.features, IMAGES.reshape(12, 110), strict=True)
    assert file.shape in ((11, 10), (11, 10, 1)) or name == "y.csv"
    assert file.targets.tolist() == ["0", "1"] * 6


def test_images_from_python_are_fitted_as_float64_and_stored(write):
    first = prepare(scenario(IMAGES, LABELS, node=np.arange(12) // 4))
    assert_array_equal(first.data.problem.rows.features, IMAGES.reshape(12, -1) * 1.0, strict=True)
    paths = [write(file) for file in scenario_files(first).items()]
    again = prepare(Scenario(paths[0]))
    assert_array_equal(again.data.problem.optimum, first.data.problem.optimum)


def test_images_to_average_are_float64():
    data = {"problem": "average", "samples": IMAGES}
    setup = prepare(Scenario(graph={"kind": "ring", "nodes": 12}, data=data))
    assert_array_equal(setup.job.problem.starts.values, IMAGES.reshape(12, -1) * 1.0, strict=True)


def test_a_held_out_pair_must_have_the_same_shape(write):
    labels = write(npy(LABELS), "y.npy")
    settings = scenario(write(idx(IMAGES), "x"), labels).settings.data
    first, others = read_samples(settings, {}), write(npy(1 - LABELS), "z.npy")
    held = read_held_out(first, settings, write(idx(IMAGES[::-1]), "t"), others)
    assert (held.targets[0], held.features[0, 0]) == ("1", IMAGES[-1, 0, 0])
    with pytest.raises(InputError, match=r"shape \(10, 11\), unlike"):
        read_held_out(first, settings, write(idx(IMAGES.reshape(12, 10, 11)), "t"), labels)


@pytest.mark.parametrize(
    ("samples", "target", "cause"),
    [
        (IMAGES, LABELS[1:], "has 11 entries"),
        (IMAGES, np.eye(12), "one entry a sample"),
        (IMAGES, None, "`target` should be a file or an array"),
        (IMAGES, 3, "`target` should be a file or an array"),
        (np.where(np.arange(12)[:, None, None] == 4, np.nan, IMAGES), LABELS, "sample 5: a value"),
        (idx(IMAGES)[:-1], None, "1,319 values, for the shape"),
    ],
    ids=range(6),
)
def test_bad_images_name_their_cause(write, samples, target, cause):
    with pytest.raises(InputError, match=cause):
        prepare(scenario(write(samples, "x") if isinstance(samples, bytes) else samples, target))
